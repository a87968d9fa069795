"""Everyday words of English and Chinese for asking for a tool, beyond those of stored graphs' lexicon.

That one must not take rows from here: with "move rename", a near miss would match a stored graph.
"""

from collections import defaultdict

from intentnet.planning.stored import lexicon as shared
from intentnet.planning.terms import terms

_MORE_FILLER = """
and but also then finally lastly s t d m ll ve specific specified to from into
请帮 我需 然后 同时 另外 以及 我的 你能 能帮 和 一 再
"""
FILLER = frozenset(terms(shared.PLAIN_FILLER + _MORE_FILLER))

LOOKING = frozenset(
    terms(
        """get retrieve fetch show search find list read calculate compute analyze estimate predict
        获取 查询 搜索 计算 分析 评估 预测"""
    )
)

# English words and two-character Chinese ones. A row lets a Chinese request find an English tool too.
_SAME = """
get retrieve fetch obtain show tell give provide 获取 查看 查询 显示 提供
search find look lookup query locate 搜索 查找 查询 寻找 检索
create make generate produce build compose 创建 生成 新建 制作 建立
add insert append 添加 新增 增加 加入
update change modify edit alter adjust 更新 修改 更改 编辑 调整
write save store put 写入 保存 存储 写到
read open load 读取 打开 加载
list enumerate 列出 列表
calculate compute 计算 算出
analyze analyse examine evaluate assess 分析 评估 评价
check verify validate inspect 检查 验证 检测 校验
convert transform turn 转换 转成 转为
combine merge join 合并 拼接
buy purchase order 购买 下单 订单
run execute 运行 执行
start begin launch 启动 开始
stop cancel 停止 取消
recommend suggest advise advice 推荐 建议
predict forecast 预测 预报
monitor track 监控 监测 跟踪 追踪
optimize improve enhance 优化 改善 改进 提升 提高
plan schedule 计划 规划 安排
configure set setting 配置 设置
move rename 移动 命名
compare diff difference 比较 对比 差异
extract 提取
synchronize synchronise sync 同步
count 统计 数量
filter 筛选 过滤
commit 提交
branch 分支
status state 状态
log history 日志 历史 记录
file 文件
table spreadsheet sheet 表格
chart plot graph 图表
audio sound 音频 声音
text 文本 文字
message 消息 短信
web page website webpage 网页 网站
data 数据
database 据库
user 用户
price cost 价格 费用
time 时间
date 日期
current now 当前 现在
meeting event 会议 日程
task todo 任务 待办
"""
_ACTIONS = shared.ACTIONS + shared.HARMLESS_ACTIONS


def _synonyms() -> dict[str, list[str]]:
    same: dict[str, list[str]] = defaultdict(list)
    for row in map(terms, (_SAME + _ACTIONS + shared.SYNONYMS).splitlines()):
        for term in row:
            same[term] += [other for other in row if other != term and other not in same[term]]
    return dict(same)


SYNONYMS = _synonyms()
VERBS = frozenset(
    terms(word)[0] for word in f"{_ACTIONS} {shared.LOOSE_ACTIONS} commit stage 写入 写到 提交".split()
)
"""Those that open an order."""
DEEDS = frozenset(terms(f"{shared.ACTIONS} write 写入 写到")) - {*terms("open print start begin 打开 打印")}
"""Verbs that no tool that only reads can serve."""
ASKING = LOOKING.union(SYNONYMS["get"])
"""Verbs that say little of what is to be done: "tell me" may ask for any tool."""
