"""Names that Chinese writes with no capital or space to mark them, and those of languages and currencies."""

import re

_PLACES = """北京 上海 天津 重庆 广州 深圳 杭州 南京 苏州 成都 武汉 西安 长沙 郑州 济南 青岛 厦门 福州
合肥 南昌 昆明 贵阳 南宁 海口 三亚 沈阳 大连 长春 哈尔滨 石家庄 太原 兰州 西宁 银川 拉萨 乌鲁木齐 呼和浩特
宁波 无锡 桂林 珠海 香港 澳门 台北 台湾 河北 河南 山东 山西 湖北 湖南 广东 广西 江苏 浙江 安徽 福建 江西
四川 贵州 云南 陕西 甘肃 青海 辽宁 吉林 黑龙江 海南 新疆 西藏 宁夏 内蒙古 华东 华南 华北 华中 东北 西北
西南 中国 美国 英国 法国 德国 日本 韩国 印度 泰国 越南 俄罗斯 意大利 西班牙 加拿大 巴西 墨西哥 埃及
澳大利亚 新西兰 新加坡 瑞士 荷兰 东南亚 亚洲 欧洲 非洲 北美 南美 纽约 伦敦 巴黎 东京 首尔 柏林 罗马 悉尼
曼谷 迪拜 莫斯科 洛杉矶 旧金山"""
_LANGUAGES = """english chinese mandarin spanish french german italian portuguese russian japanese korean
arabic hindi dutch turkish polish swedish greek thai vietnamese"""
_SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶苏魏吕丁沈"

PLACE = re.compile(
    rf"(?:{'|'.join(_PLACES.split())})[省市]?(?:[^\W的在到和]{{2,3}}(?<![地市])[区县])?"
    r"(?:[^\W的在到和]{1,6}[路街道]\d{1,5}号)?"
)
LANGUAGE = re.compile(
    rf"\b(?:{'|'.join(_LANGUAGES.split())})\b|(?:[中汉英日韩法德俄泰]|西班牙|葡萄牙|意大利|阿拉伯)[语文]",
    re.I | re.A,
)
CURRENCY = re.compile(
    r"\b(?:USD|EUR|GBP|JPY|CNY|RMB|INR|CAD|AUD|CHF|HKD|KRW|SGD|BRL|MXN|BTC|ETH)\b|[美欧日韩港澳]元|人民币|英镑",
    re.A,
)
PERSON = re.compile(rf"[{_SURNAMES}]\w\w?|[小老][{_SURNAMES}]")

# Usual members of English enums, and the Chinese that names them.
_GLOSSES = """low 低 较低; medium/moderate 中 中等 适中 中度; high 高 较高; mild 轻度 轻微; severe 严重 重度
beginner/novice 初学者 初级 新手 入门; intermediate 中级 中等; advanced 高级 进阶; basic 基础 基本
easy 简单 容易; hard/difficult 困难; small 小 小型; large 大 大型; short 短; long 长; fast 快速; slow 慢速
hourly 每小时; daily 每天 每日; weekly 每周; monthly 每月 月度; quarterly 每季度 季度; realtime 实时
yearly/annual/annually 每年 年度; shortterm 短期; mediumterm 中期; longterm 长期; today 今天; tomorrow 明天
yesterday 昨天; lastweek/pastweek 上周 过去一周 最近一周; lastmonth/pastmonth 上个月 过去一个月 最近一个月
lastyear/pastyear 去年 过去一年 最近一年; lastquarter 上季度 上个季度; thisweek 本周 这周; nextweek 下周
thismonth 本月 这个月; nextmonth 下个月; thisyear 今年; nextyear 明年; weekday 工作日; weekend 周末
monday 周一 星期一; tuesday 周二 星期二; wednesday 周三 星期三; thursday 周四 星期四; friday 周五 星期五
saturday 周六 星期六; sunday 周日 星期日 星期天; morning 早上 上午 早晨; afternoon 下午; evening 傍晚 晚上
night 夜间 夜晚; spring 春天 春季; summer 夏天 夏季; autumn/fall 秋天 秋季; winter 冬天 冬季
breakfast 早餐 早饭; lunch 午餐 午饭; dinner 晚餐 晚饭; male 男 男性 男士; female 女 女性 女士
child/children 儿童 孩子; teen/teenager 青少年; adult 成人 成年人; senior/elderly 老年人 老人
english/en 英语 英文; chinese/zh/mandarin 中文 汉语 普通话; french/fr 法语 法文; german/de 德语 德文
spanish/es 西班牙语; japanese/ja 日语 日文; korean/ko 韩语 韩文; russian/ru 俄语 俄文; italian 意大利语
usd 美元; eur 欧元; cny/rmb 人民币; jpy 日元; gbp 英镑; celsius 摄氏; fahrenheit 华氏
red 红色; green 绿色; blue 蓝色; yellow 黄色; black 黑色; white 白色; dark 深色; light 浅色
asc/ascending 升序; desc/descending 降序; positive 正面 积极; negative 负面 消极; neutral 中性 中立
public 公开; private 私有 私密; online 线上 在线; offline 线下 离线; indoor 室内; outdoor 户外 室外
manual 手动; auto/automatic 自动; formal 正式; casual 休闲; detailed 详细; summary 摘要; urgent 紧急
pending 待处理; inprogress 进行中; completed/done 已完成; cancelled/canceled 已取消; approved 已批准
create 创建 新建; add 添加; update 更新; delete 删除; remove 移除; start 启动; stop 停止; pause 暂停
text 文本 文字; image 图片 图像; audio 音频; video 视频; email 邮件; sms 短信; phone 电话
car 汽车 轿车; bus 公交 巴士; train 火车; plane/flight 飞机; bicycle/bike 自行车; walking 步行; truck 卡车
cash 现金; creditcard 信用卡; economy 经济舱; plastic 塑料; paper 纸质; metal 金属; glass 玻璃; wood 木质 木材
residential 住宅; commercial 商业; industrial 工业; urban 城市; rural 农村; vegetarian 素食"""
GLOSSES = {
    member: chinese
    for members, *chinese in map(str.split, re.split("[;\n]", _GLOSSES))
    for member in members.split("/")
}
