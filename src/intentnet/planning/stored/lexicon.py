"""Words that mean the same in English and Chinese requests. A line is one meaning, named by its first word.

A word that is not here still matches itself and its inflections. Derived forms, such as
"translator" and "simplification", are found by rule and do not belong here. An underscore is a space.
"""

# What a request asks to be done. One that the graph does not do rules the graph out.
ACTIONS = """
delete remove erase drop purge wipe destroy discard prune eliminate 删除 删掉 删 移除 清除 清空 去掉
send sent mail email forward notify 发送 发邮件 邮件 发给 寄 寄给 转发 通知
publish post tweet share 发布 发表 分享
deploy ship 部署 上线
upload 上传
save store 保存 存储 存到
copy duplicate clone 复制 拷贝
move relocate 移动 移到
rename 重命名 改名
archive 归档
compress zip 压缩
decompress unzip unpack 解压
backup back_up 备份
restore recover 恢复 还原
revert rollback roll_back undo 回滚 撤销
start launch begin 启动 开启
stop halt kill terminate shutdown shut_down 停止 终止 停掉
restart reboot 重启
reset 重置
open 打开
close 关闭 关掉
enable activate 启用
disable deactivate mute 禁用 停用
install 安装
uninstall 卸载
lock block ban 锁定 封禁
unlock unblock 解锁
encrypt 加密
decrypt 解密
approve accept 批准 同意
reject deny decline 拒绝 驳回
cancel abort 取消
book reserve 预订 预定 预约
buy bought purchase 购买 买入 买
sell sold 出售 卖出 卖
pay paid 支付 付款
refund 退款
transfer 转账
subscribe 订阅
unsubscribe 退订
import 导入
export 导出
push 推送
print 打印
"""

# The same, but they only give a result: nothing is changed, spent or told to anyone.
HARMLESS_ACTIONS = """
download 下载
translate 翻译
summarize summarise summary digest recap condense sum overview synopsis 总结 汇总 概括 摘要 概述
rewrite rewritten paraphrase rephrase reword restate 改写 重写
simplify 简化
expand extend expansion elaborate lengthen 扩写 扩展
compare comparison diff 比较 对比
count tally 统计 计数
sort rank 排序
split divide 拆分 分割
"""
HARMLESS = {line.split()[0] for line in HARMLESS_ACTIONS.strip().splitlines()}

# Verbs that a long request may use or leave out while asking for the same. In a short one they decide.
LOOSE_ACTIONS = """
get find search fetch retrieve obtain look lookup show display list see view tell give locate read grab \
got receive found seek discover identify detect gather collect acquire access supply know learn understand \
pull_up \
获取 查询 查找 查看 搜索 查 找 找出 显示 列出 看看 看 告诉 读取 查查
create make generate produce build write draft compose prepare made built written construct craft develop \
formulate devise compile assemble come_up_with put_together set_up \
创建 生成 制作 新建 写 撰写 编写 建立 写出
change modify alter adjust edit update revise tweak adapt amend 修改 更改 调整 更新 编辑
add apply attach insert incorporate include append embed integrate 添加 加上 加入 插入
convert turn transform 转换 转成 转为
transcribe transcript 转录 转写
increase raise boost accelerate 增加 提高 调高
decrease lower 降低 调低
combine merge join concatenate blend fuse unite mix consolidate 合并 拼接
extract pull_out pick_out capture isolate derive 提取 抽取
check verify validate inspect test 检查 验证 校验
analyze analyse analysis examine assess evaluate investigate determine gauge study 分析 评估 研究
predict forecast estimate 预测 估算
calculate compute work_out figure_out 计算 算
fix correct repair rectify 修复 纠正 修正
improve enhance refine polish 改进 改善
reduce minimize minimise lessen diminish 减少
clean 清理
synchronize sync synchronise align 同步
suggest recommend propose 推荐 建议
explain describe description explanation clarify 解释 描述
run execute 运行 执行 跑
draw plot chart 绘制 画 画出 图表
"""

# The loosest of those. What they ask for depends on their object.
EVERYDAY = {"get", "create", "add", "change", "convert", "extract"}
# One of the first kind is never a rewording of one of the second.
READING = {"get", "check", "analyze"}
EDITING = {"change", "increase", "decrease", "fix", "clean"}
CHANGING = EDITING | {"add", "combine"}
# Of the words for "get", those that ask for something that exists. "Give me" may as well have it made.
SEEKING = "find search look locate seek 查找 搜索 找 找出"

SYNONYMS = """
image picture photo photograph pic 图片 照片 图像
video movie clip footage 视频
audio sound recording 音频 录音
url link website webpage 链接 网址 网站 网页
document doc 文档
folder directory dir 文件夹 目录
repository repo 仓库 代码库
latest last recent newest 最近 最新 近期
why reason cause 为什么 原因 为何
fall fell decline dip 下跌 跌 下降 跌了
rise rose gain 上涨 涨 上升
all every everything 所有 全部
hello hi greet greeting 问好 打招呼 问候
report 报告 报表
weather 天气
price cost 价格
error failure 错误 报错
topic subject theme 主题 话题
online internet web 网上
instruction guideline guidance 指示
characteristic attribute property trait 特征
unique distinct distinctive
similar resemble alike comparable 相似 类似
speed sped 速度
big large 大
short brief concise 简短
long lengthy
information info detail 信息 详情
important importance main significant significance essential crucial 重要 关键
"""

# These turn a request's meaning, so that a request and a phrasing must agree on them.
NEGATIONS = """
not no never don't dont doesn't won't shouldn't cannot can't without except skip avoid exclude excluding \
instead unless neither nor none nothing nobody refrain omit omitting skipping avoiding ignore ignoring \
leave_out rather_than hold_off apart_from other_than isn't aren't hasn't haven't didn't mustn't \
不 不要 别 不用 不必 无需 勿 请勿 禁止 不能 没 没有 除了 跳过 不需要 不想 不许 先别 不是
"""

# Pairs of which a request must not have the one where the phrasing has the other.
OPPOSITES = """
on/off up/down before/after first/latest oldest/latest fall/rise increase/decrease public/private 之前/之后
over/under over/fewer over/less more/less more/fewer
"""

JOINERS = """
and then also plus afterwards afterward finally lastly but
然后 并 并且 再 接着 之后 以及 最后 同时 顺便 和
"""
OBJECTS = "a an the it them this that these those my our your its their all every each any some"
# After these, a verb tells how things are, or is a noun. It gives no order.
NOT_BEFORE_VERBS = "have has had i've am i'm is are was were it's of for in on at with about from into"
PREPOSITIONS = "of for in on at by with about from to into as based using that which"
SOURCES = "from 从"
TARGETS = "to into onto 到 至 给 向 成"

# These decide in a short phrasing: "delete the completed jobs". In a long one they come and go.
VAGUE = """
file specific specify specified specifies particular certain mention aforementioned said respective
corresponding accompanying associated relevant pertinent appropriate suitable available existing present
result final same new contain version form piece content complete finished ready require involve purpose way
manner addition current through within along alongside across simultaneously later work great potential
necessary desired various several entire whole separate single output outcome process feature consist comprise
depict illustrate represent representation original overall than during bit lot type kind format part aspect
element idea proper among amongst throughout toward towards depending whereby alone thing stuff etc too still
ahead though although because thus hence thereby thereof whenever wherever whatever whichever whom properly
correctly accurately appropriately successfully effectively efficiently carefully quickly easily clearly
seamlessly smoothly nicely directly ideally preferably hopefully generally particularly especially mainly
primarily essentially eventually ultimately consequently similarly likewise aforesaid indicated designated
enclosed resultant ensuing reflect convey portray showcase relate requirement embody encapsulate express
discuss concern pertain regard respect basis derived drawn inspired driven match matches fitting suited tied
situated come put become seem appear happen aim intend hope prefer curious eager keen capable aid achieve
accomplish effort technique feasible okay nice sense fact variety shown
"""

# These say nothing about a tool either, so the rule planner shares them.
PLAIN_FILLER = """
a an the this that these those it its them they their i me my we our us you your is are am was were be been
have has had do does did can could would will should may might please kindly help need want like there here
of for in on at by with as about or so if which what who how some any after next first given using based
additionally
的 了 请 把 吧 吗 呢 我 我们 你 帮 帮我 帮忙 一下 一个 个 这 这个 这些 在 是 想 我想 需要 可以 能否
"""
FILLER = f"""{PLAIN_FILLER}
i'd i'm i've i'll he she his her being done must shall thanks thank hey just now wish let let's it's there's
here's go ahead try via per when while once what's whose where up out over before following provided provide
use used named called titled very really more one both each other another such well able possible furthermore
moreover subsequently related regarding according assist ensure sure follow take perform together that's end
we'd we're you'd you're whether firstly secondly thirdly initially thereafter followed meanwhile accordingly
accordance respectively specifically basically simply actually assistance helping appreciate appreciated
grateful interested hoping trying wondering needs needed require requires wanted wants going taken taking
performing conduct carry utilize utilizing utilise employ employing uses took however therefore quite already
proceed concerning pertaining relating upon most
将 啊 呀 您 麻烦 一份 份 下 那个 对 为 有 要 我要 能 进行 关于 里 中 里面 一些 它 谢谢 什么 怎么样
如何 给我 用 使用 跟 请问 现在
"""
