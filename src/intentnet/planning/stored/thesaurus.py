"""English words that can stand for each other. A word may be on several lines, which do not join up.

Unlike the lexicon's, these count only where a request has the one and a phrasing the other.
"""

VERBS = """
download fetch retrieve grab pull get obtain
get pull extract take grab
get bring give provide present return report offer
find search look_for hunt scout browse locate track_down seek explore research
list enumerate itemize name show outline
check confirm verify see determine
check review look_over go_over go_through examine audit inspect
check proofread
proofread correct fix
analyze review interpret break_down look_into look_at explore evaluate measure
analyze check identify detect find figure_out tell determine
assess rate grade score evaluate judge
calculate determine find estimate figure_out get tell measure
calculate total add_up sum tally
create make render form design generate draw
create file raise log submit
create add register enter record log put
create set_up establish start initiate
create issue generate prepare
create schedule set_up arrange organize plan
schedule book arrange reserve
book order reserve
buy order
add put place use overlay lay
add post leave write
apply use impose transfer put
apply run perform
convert change turn make render
convert exchange change
change set switch configure update
change customize personalize tailor
update refresh renew
replace substitute swap exchange
combine stitch splice assemble put_together compile
combine aggregate pool group bundle
split separate break_up segment partition
remove strip get_rid_of take_out clear
reduce cut lower decrease suppress
clean clear tidy clean_up
clean cleanse scrub sanitize
improve optimize boost better strengthen upgrade maximize
increase grow enlarge
fix resolve solve address troubleshoot mend
send dispatch deliver transmit pass
send submit
notify alert inform tell let_know ping message
remind nudge
publish release announce
publish put_up post
save keep store write record
save persist retain preserve
copy replicate mirror
move shift transfer
start trigger kick_off run initiate
start commence
start boot spin_up
stop end finish
pause suspend
restart bounce relaunch
cancel call_off
close resolve
approve sign_off
assign allocate give hand
grant give allow permit
revoke withdraw
label tag mark flag
classify categorize group label
sort order arrange organize
filter narrow
select choose pick
monitor track watch follow observe keep_an_eye_on
predict project anticipate
simulate model emulate mimic
explain define clarify
summarize shorten abridge boil_down outline
expand enlarge flesh_out develop longer more_detailed
simplify simple simpler easy easier plain
rewrite spin rework
translate render
synchronize match
stabilize stable steady smooth smoother
resize scale
shrink reduce compress
crop trim cut
play stream put_on
watch view
listen hear
rent hire lease rental
depart leave
return come_back
arrive land
travel go journey
visit tour viewing
invoice bill
pay settle
reply respond answer
ask query inquire
recommend advise suggest
help assist aid support
learn study
teach train instruct
build compile
commit check_in
compare contrast
calibrate tune adjust
diagnose identify
protect secure safeguard
manage handle administer oversee
implement apply put_in_place
prioritize rank
visualize chart plot graph display
contain include have hold feature
match fit suit correspond
cost price charge
"""

NOUNS = """
film movie
song track tune music
lyrics words
album record
artist singer musician performer
author writer
speech dialogue spoken talk said words
voiceover narration voice_over narrate
voice vocal
audio soundtrack track
frame still
image illustration visual graphic
collage montage
slideshow slides
presentation slides deck
chart graph plot diagram
speed pace tempo rate faster quicker
sentiment emotion mood feeling tone opinion
keyword key_word key_term term phrase
grammar grammatical
spelling typo
text writing wording passage
article piece story
post entry
paragraph passage
sentence phrase line statement
definition define meaning
title name heading headline
summary abstract outline brief
description account
note memo
comment remark
review feedback opinion
rating score rank
news headline story
error mistake fault
bug defect
problem issue trouble
issue ticket
task todo to_do
pull_request pr merge_request
repository codebase
code source
app application program software
server host machine
database db
spreadsheet sheet workbook
row record entry
column field
config configuration setting preference
parameter setting option
environment env
production prod
docs documentation
admin administrator
password passcode
credential login
permission access right privilege
vulnerability weakness flaw
log history
status state condition health
status progress
usage consumption utilization
performance efficiency
metric statistic stats figure number
data information record figure
dataset data
number digit numeral
number count quantity how_many
amount sum value figure how_much
amount level degree
average mean
percent percentage
maximum max highest greatest largest peak
minimum min lowest smallest
size dimension
length duration long
period range span timeframe interval window
deadline due
schedule timetable calendar agenda
meeting appointment call
event occasion
participant attendee invitee guest
customer client buyer
user member
employee staff worker personnel
person people individual someone somebody
colleague coworker teammate
team group squad
manager boss supervisor
supplier vendor provider
company firm business corporation organization enterprise
store shop retailer outlet seller
product item goods merchandise
share equity
order purchase
offer deal
discount off reduction
coupon voucher
price fare
fee charge
expense cost spending expenditure
revenue turnover
salary pay wage
installment repayment
money funds cash
loan credit
shipping delivery shipment
package parcel
contract agreement
policy rule regulation
law legislation regulation
job position role vacancy opening
candidate applicant
resume cv
survey questionnaire poll
advertisement ad advert advertising
promotion promo promotional
campaign drive
phone telephone mobile cell
sms text_message
inbox mailbox
alert notification
location place spot site position venue
area region district
city town
country nation
route way path itinerary directions
distance far
trip journey travel
vacation holiday trip
flight plane
car vehicle automobile
taxi cab ride
bus coach
hotel accommodation lodging stay
house home property
apartment flat
restaurant eatery
food meal dish cuisine
recipe dish
drink beverage
doctor physician
medicine medication drug
disease illness condition disorder
treatment therapy
exercise workout training
health wellness wellbeing
child kid
student pupil learner
teacher instructor tutor
course class lesson
lecture talk class
exam test quiz
study research
paper article publication
book novel
game match
animal creature wildlife
ocean sea marine
forest woods
energy power electricity
waste garbage trash rubbish
device gadget equipment
material substance
category type kind class genre
style look aesthetic
color colour
effect impact influence consequence
benefit advantage
risk danger hazard threat
goal aim objective target
method technique approach procedure way strategy
plan strategy
tip advice suggestion recommendation guidance pointer
instruction direction specification command preference requirement
requirement criteria condition
feature characteristic quality
trend pattern tendency
insight finding
result outcome finding output
difference gap
relationship connection correlation link
example sample instance
question query inquiry
answer reply response
concept idea notion
point idea takeaway
source origin
destination target
start beginning
component part element
change modification edit
version release
probability likelihood chance odds
"""

QUALITIES = """
key main major primary principal central core important
best top finest greatest highest
good great nice decent
popular trending
cheap inexpensive affordable
cheapest lowest
expensive costly pricey
fast quick rapid swift speedy
slow sluggish
small little tiny
big huge
easy simple straightforward
hard difficult challenging tough
complex complicated intricate difficult
clear understandable comprehensible readable
detailed thorough comprehensive in_depth elaborate
full complete entire whole
basic base
new fresh
old outdated stale
current present
upcoming next coming future
previous prior preceding
last_week previous_week past_week
last_month previous_month past_month
last_quarter previous_quarter past_quarter
last_year previous_year past_year
first initial
annual yearly year
daily day
weekly week
monthly month
nearby near close closest nearest around
different another other alternative
similar matching like related
same identical
correct right accurate
wrong incorrect
valid legitimate
broken failing
overdue late past_due
unpaid outstanding
pending waiting outstanding
finished completed done
open unresolved
unused idle
empty blank
urgent critical pressing
positive favorable upbeat
negative unfavorable
female woman feminine
male man masculine
shaky unstable unsteady wobbly jittery
noisy noise
unwanted undesired
beautiful gorgeous lovely stunning
engaging captivating compelling interesting
relaxing calming soothing
black_and_white monochrome grayscale
global worldwide
foreign non_english
optimal best ideal
exact precise
approximate rough
over above exceeding more_than
under below less_than
"""
