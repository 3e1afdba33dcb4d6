"""Model-labelled Chinese sentences, each with exactly what it must mean.

A row is `sentence [// sentence ...] => meaning`, in the notation of `household.meaning`. The meaning `?` is any
refusal, and `? words` one that holds those words. It is Wednesday 13 January 2027, 10:37, in Berlin.
"""

import pytest

from device_adapters.capabilities import Kind
from gateway.domain.errors import Refused
from gateway.language.sentences import understand
from gateway.language.understanding import Context
from gateway.language.words import Ambiguous
from tests.language.household import CONTACT, LIGHT, NOW, PLUG, POWER, THERMOSTAT, ZONE, meaning, model, percent, prop
from tools.evaluate_language import Device, Directory

COOLER = model(Kind.THERMOSTAT, POWER, *THERMOSTAT.properties.values())
HOME = Directory(
    [
        Device("hall", "hall", THERMOSTAT),
        Device("ac", "卧室空调", COOLER, ("卧室",)),
        Device("living", "客厅灯", LIGHT, ("客厅", "东区")),
        Device("bed", "卧室灯", LIGHT, ("卧室", "西区")),
        Device("desk", "书房台灯", LIGHT, ("upstairs",)),
        Device("fan", "客厅风扇", model(Kind.FAN, POWER, percent("speed")), ("客厅", "东区")),
        Device("curtain", "客厅窗帘", model(Kind.COVER, percent("position")), ("客厅",)),
        Device("lock", "前门锁", model(Kind.LOCK, prop("lock", "bool"), guarded=True)),
        Device("window", "厨房窗户", CONTACT),
        Device("motion", "走廊传感器", model(Kind.SENSOR, prop("occupancy", "bool", writable=False))),
        Device("rice", "电饭煲", PLUG),
        Device("kettle", "十一楼水壶", PLUG),
        Device("tank", "鱼缸", PLUG),
        Device("coffee", "Coffee maker", PLUG),
    ]
)

# Each is followed by 开灯.
TIMING = """
10分钟后 // 十分钟以后 // 过十分钟 // １０分钟之后， // 600秒后 // 10分钟后再 => once 01-13 10:47
半小时后 // 半个小时后 // 半个钟头以后 // 两刻钟后 => once 01-13 11:07
一个半小时后 // 1.5小时后 // 1小时30分钟后 // 一点五小时后 // 九十分钟后 => once 01-13 12:07
一刻钟后 => once 01-13 10:52
两天后 // 48小时后 => once 01-15 10:37
明天早上7点 // 明早七点 // 明天上午7点整 // 明天07:00 // 周四早上七点钟 // 1月14日早上7点 => once 01-14 07:00
在明天早上7点的时候 => once 01-14 07:00
2027年1月14号上午7点 // 2027-01-14 07:00 // 一月十四日早晨七点 // 明天的早上7点就 // 明天０７：００ => once 01-14 07:00
今晚九点半 // 今天晚上9点30分 // 21:30 // 晚上9:30 // 21点30 // 二十一点三十分 // 晚9点半 => once 01-13 21:30
21时30分 => once 01-13 21:30
下午两点 // 今天下午2点 // 14点 // 中午两点 => once 01-13 14:00
下午三点一刻 => once 01-13 15:15
下午三点三刻 // 下午差一刻四点 // 下午四点差十五分 => once 01-13 15:45
晚上八点零五分 // 晚上8点05 // 晚上八点五分 => once 01-13 20:05
中午 // 中午12点 // 今天正午 => once 01-13 12:00
今晚12点 // 晚上十二点 // 午夜 // 零点 // 明天凌晨0点 => once 01-14 00:00
凌晨一点 // 今夜1点 // 半夜一点 => once 01-14 01:00
后天晚上5点 // 本周五傍晚五点 // 两天后下午5点 // 15号17:00 => once 01-15 17:00
下周三早上8点 // 下个星期三上午八点 => once 01-20 08:00
下个月1号早上8点 => once 02-01 08:00
北京时间明天上午9点 // 明天上午9点（北京时间） // 明天09:00 Asia/Shanghai => once 01-14 09:00 Asia/Shanghai
每5分钟 // 每隔五分钟 // 每300秒 => interval 300
每半小时 // 每隔半个小时 // 每小时两次 => interval 1800
每小时 // 每个小时 // 每隔一小时 => interval 3600
每两个小时 => interval 7200
每10分钟，共3次， => interval count=3 600
每天早上9点 // 每日上午九点 // 天天9:00 // 每天早上９点， // 每天早上9点都 // 每天的早上9点准时 => cron 0 9 * * *
每晚10点半 // 每天晚上十点半 // 每天22:30 // 每晚10:30 => cron 30 22 * * *
每天早上7点和晚上9点 // 每天7:00、21:00 // 每天早上7点，晚上9点 => cron 0 7,21 * * *
每周一早上8点 // 每个星期一上午8点 // 每逢礼拜一8:00 => cron 0 8 * * 1
每周日晚上8点 // 每周天20点 // 每个星期天晚上八点 => cron 0 20 * * 0
每周一早上7点，晚上9点 => cron 0 7,21 * * 1
每周五晚上12点 => cron 0 0 * * 6
每周一三五早上7点 // 每周一、三、五早上7点 // 每周一、周三和周五7:00 => cron 0 7 * * 1,3,5
工作日早上7点 // 每个工作日7:00 // 周一到周五早上七点 // 每周一至五上午7点 // 除了周末，每天早上7点 => cron 0 7 * * 1-5
周末上午10点 // 每个周末10:00 // 每周六和周日上午十点 => cron 0 10 * * 0,6
工作日早上7点和周末早上9点 => calendar 0 7 * * 1-5;0 9 * * 0,6
每月1号早上8点 // 每个月的一号上午八点 => cron 0 8 1 * *
每月1号和15号中午12点 => cron 0 12 1,15 * *
每月最后一天晚上8点 => cron 0 20 L * *
每月第一个周一早上9点 => cron 0 9 * * 1#1
每月最后一个周五下午5点 => cron 0 17 * * L5
每年10月1日早上8点 => cron 0 8 1 10 *
每个整点 => cron 0 * * * *
每小时的第15分钟 => cron 15 * * * *
工作日早上8点到下午6点每小时 // 周一至周五8:00-18:00之间每小时 => cron 0 8-18 * * 1-5
每天下午2点到5点每隔一小时 => cron 0 14-17 * * *
每天北京时间早上9点 // 北京时间每天9:00 => cron 0 9 * * * Asia/Shanghai
从明天开始每天早上7点 => cron starts_at=01-14 00:00 0 7 * * *
每天早上7点，直到1月20日， => cron ends_at=01-20 23:59:59 0 7 * * *
连续5天每天早上7点 // 每天早上7点，连续5天， => cron ends_at=01-18 10:37:05 0 7 * * *
7点 // 每天7点 // 明天七点半 // 每天两点 // 每天下午2点和4:30 => ? mean
每天 // 明天 // 每天早上 // 今晚 // 每周 // 每月 => ? At what time
明天半夜2点 // 25点 // 明天早上15点 // 2月30日早上8点 // 晚上8点70分 // 每周八早上7点 // 每天早晚8点 => ?
三四分钟后 // 十几分钟后 // 晚上七八点 // 一会儿 // 半天后 // 10分钟 // 10分钟内 // 早一点 // 晚一点 => ?
晚上7点前 // 晚上7点以后 // 晚上7点左右 // 晚上7点多 // 晚上7点或8点 // 天黑后 // 节假日早上7点 => ?
法定工作日早上7点 => ?
每隔一天早上7点 // 隔天早上7点 // 每天晚上7点到9点 // 晚上8点到明天 // 明天和后天早上7点 // 美国时间早上7点 => ?
周一不 => ?
"""

ONE_DEVICE = {
    "hall": """
每天早上9点把温控器切换到节能模式 // 每天上午九点，开启节能模式。 => cron 0 9 * * * | mode=eco
把温度设为21度 // 温度调到二十一度 // 将目标温度设置为21°C // 设为２１℃ // 温控器调至21摄氏度 => target_temperature=21
请帮我把温度改成21度吧 => target_temperature=21
把温度设为21.5度 // 温度调到二十一点五度 // 温度２１．５度 => target_temperature=21.5
把温度设为华氏68度 // 调到68°F => target_temperature=20
把温度调高2度 // 升高两度 // 温度升2度 // 升温2度 => target_temperature+2
温度降低1.5°C => target_temperature-1.5°C
把温度调高到26度 // 温度降到26度 // 降温至26度 => target_temperature=26
切换到制冷模式 // 把模式改为制冷 // 模式设为cool => mode=cool
制热模式，22度 // 切换到制热并把温度设为22度 // 设为制热22度 => mode=heat, target_temperature=22
关闭温控器 // 把温控器关了 => mode=off
把温度设为22度，持续2小时，然后恢复 // 调到22度，两小时后恢复 => [target_temperature=22] for 7200 then [back]
温度设为22度保持两个小时 => [target_temperature=22] for 7200 then [back]
制热，22度，持续2小时 => [mode=heat, target_temperature=22] for 7200 then [back]
调到24度，1小时后调回20度 => [target_temperature=24] for 3600 then [target_temperature=20]
告诉我温度 // 现在温度是多少？ // 室温多少度 // 现在几度 // 查看一下当前温度 => read temperature
每小时告诉我一次温度和湿度 => interval 3600 | read temperature, read humidity
目标温度是多少度 => read target_temperature
如果温度高于30度就切换到制冷 // 若温度超过30度，则切换到制冷模式 => if temperature>30 [mode=cool]
要是温度大于30度的话，就设为制冷 => if temperature>30 [mode=cool]
每10分钟检查温度，如果高于30°C就通知我“太热了” => interval 600 | if temperature>30°C [notify <太热了>]
如果温度低于18度就制热，否则关闭 => if temperature<18 [mode=heat] else [mode=off]
如果温度不到18度，就制热，不然就关闭 => if temperature<18 [mode=heat] else [mode=off]
如果温度高于28度并且湿度大于70%就除湿 => if (temperature>28 and humidity>70%) [mode=dry]
如果温度低于零下5度或者高于35度就提醒我检查设备 => if (temperature<-5 or temperature>35) [remind <检查设备>]
如果温度在30度以上就制冷 // 只有温度不低于30度才制冷 => if temperature>=30 [mode=cool]
如果温度不在18到24度之间就设为自动 => if not (temperature>=18 and temperature<=24) [mode=auto]
如果模式为制热就调到20度 // 如果处于制热模式，调到20度 => if mode==heat [target_temperature=20]
除非温度高于25度，否则制热 // 制热，除非温度高于25度 => if not temperature>25 [mode=heat]
除非温度高于25度才制冷 // 除非温度高于25度，就制冷 // 温度高于30度时制冷 // 温度高于30度就制冷 // 如果温度高就制冷 => ?
如果温度高于30度持续10分钟就制冷 // 如果温度到30度就制冷 // 如果太热就制冷 // 如果温度高于30度就不要制热 => ?
把温度调高 // 温度调高一点 // 调到二十多度 // 调到20到25度 // 温度设为50度 // 温度22点5度 // 温度调到多少 => ?
停止制热 // 打开空调 => ?
不要把温度设为21度 // 别制热 // 温度不是21度 // 把温度设为21度吗 // 设为21度或22度 // 把灯打开 => ?
晚上把温度调低一点 => ?
""",
    "living": """
开灯 // 能帮我开灯吗？ // 打开灯 // 把灯打开 // 请帮我开一下灯，谢谢 // 开启客厅的灯 // 点亮客厅灯 => power=on
灯保持开着 // 打开电源 => power=on
关灯 // 把灯关掉 // 关闭灯光 // 熄灯！ // 把客厅灯关了 // 别忘了关灯 => power=off
把亮度调到50% // 亮度设为百分之五十 // 灯调到５０％ // 亮度50 // 客厅灯光调到一半 // 把灯调暗到50% => brightness=50
调到最亮 // 亮度设为百分之百 => brightness=100
把灯调亮10% // 亮度增加百分之十 => brightness+10%
亮度调低20% // 调暗20% => brightness-20%
把灯调成红色 // 颜色改为红色 => color=red
开灯并调到30% // 打开灯，亮度30% // 把灯打开调到30% // 打开灯亮度30% => power=on, brightness=30
开灯30分钟 // 把灯打开半小时 // 开灯，30分钟后关闭 // 开灯半小时后再关灯 => [power=on] for 1800 then [power=off]
开灯30分钟，然后关掉 => [power=on] for 1800 then [power=off]
每天晚上7点开灯两小时 => cron 0 19 * * * | [power=on] for 7200 then [power=off]
如果灯开着就关掉 // 如果灯是开着的，就把它关了 => if power==True [power=off]
停止关灯 // 已经开灯 // 开灯吗 // 打开2灯 // 开不开灯 // 开灯还是关灯 => ?
不要开灯 // 别关灯 // 不开灯 // 灯没开 // 灯关了 // 灯开着 // 灯开了吗 // 谁开的灯 // 为什么开灯 // 取消开灯 => ?
先别开灯 => ?
晚上把灯打开一点 // 把灯调亮一点 // 亮度调低一半 // 把红色的灯打开 // 把开着的灯调到50% // 每天早上8点打开3号灯 => ?
打开卧室灯 => ?
开灯到晚上10点 // 每天早上7点开灯直到晚上10点 // 早上7点开灯，晚上10点关灯 // 开灯，晚上10点关闭 // 开灯关灯 => ?
打开 not 灯 => ?
""",
}

WHOLE_HOME = """
打开客厅灯 // 把客厅的灯打开 // 客厅灯打开 // 打开“客厅灯” // 打开台灯 // 打开Coffee maker => power=on
把coffee maker打开 // 打开电饭煲 => power=on
把hall设为20度 // 把 hall 的温度调到20度 => target_temperature=20
关闭客厅灯和卧室灯 // 把客厅灯、卧室灯都关掉 // 关闭客厅和卧室的灯 => living.power=off, bed.power=off
关闭客厅和卧室灯 // 关闭东区和西区的灯 => living.power=off, bed.power=off
关闭所有灯 // 把所有的灯都关掉 // 把灯都关了 // 灯全部关闭 => living.power=off, bed.power=off, desk.power=off
关闭所有灯，除了卧室灯 // 除了卧室，所有灯都关掉 // 关闭除卧室灯以外的所有灯 => living.power=off, desk.power=off
所有灯除了卧室的都关掉 // 关闭所有灯，卧室灯除外 => living.power=off, desk.power=off
除了卧室灯和书房台灯，把所有灯打开 => power=on
关闭东区 // 关闭东区的所有设备 // 关闭客厅所有设备 => living.power=off, fan.power=off
打开客厅灯，关闭风扇 // 开客厅灯关风扇 // 把客厅灯打开，然后把风扇关掉 => living.power=on, fan.power=off
把客厅灯打开把风扇关掉 => living.power=on, fan.power=off
打开卧室空调调到26度 // 打开卧室空调，温度设为26度 // 卧室空调开到26度 => power=on, target_temperature=26
打开风扇，客厅灯和卧室灯关闭 // 打开风扇把客厅灯、卧室灯都关掉 => fan.power=on, living.power=off, bed.power=off
打开风扇和客厅灯，卧室灯关掉 => fan.power=on, living.power=on, bed.power=off
打开卧室的空调和灯 => ac.power=on, bed.power=on
打开风扇和客厅灯30分钟 => [fan.power=on, living.power=on] for 1800 then [fan.power=off, living.power=off]
打开客厅灯和卧室灯调到50% // 关闭卧室的灯和风扇 // 除了卧室灯都关掉 // 打开客厅灯，卧室灯，风扇关掉 => ?
如果客厅灯和卧室灯都关着就锁门 => if (living.power==False and bed.power==False) [lock.lock=True]
如果窗户开着或者门没锁就通知我 => if (window.open==True or lock.lock==False) [notify <通知>]
晚上9点让智能体看看温度，如果高于30度就打开风扇 => once 01-13 21:00 | agent <看看温度，如果高于30度就打开风扇>
告诉我客厅灯和卧室灯的亮度 // 客厅灯和卧室灯的亮度是多少 => living.read brightness, bed.read brightness
把客厅灯打开和卧室灯和风扇关掉 => living.power=on, bed.power=off, fan.power=off
打开客厅的灯，关闭卧室的 // 打开客厅灯，10分钟后提醒我吃药 // 打开客厅灯，关闭风扇，持续1小时 => ?
提醒我明天早上8点的会议 // 提醒我明天早上8点前交报告 // 10分钟后提醒我喝水，20分钟后提醒我吃药 => ?
打开鱼缸和卧室灯 // 让鱼缸和卧室灯都打开 => tank.power=on, bed.power=on
关闭upstairs和卧室的灯 // 打开鱼缸和卧室的灯 // 打开主卧室灯 // set 不要 hall 21°C // 21°C 除了 hall => ?
打开Coffee maker和客厅的灯 => coffee.power=on, living.power=on
打开卧室空调制热 => power=on, mode=heat
风扇风速调到60% => speed=60
打开窗帘 // 拉开客厅窗帘 // 把窗帘完全打开 => position=100
拉上窗帘 // 关窗帘 => position=0
窗帘开到30% // 把窗帘打开30% => position=30
窗帘开一半 => position=50
锁门 // 把前门锁上 // 把门锁好 // 锁上前门 // 前门锁上锁 => lock=True
解锁前门 // 打开门锁 // 把前门锁打开 => lock=False
如果窗户开着就关闭卧室空调 // 如果厨房窗户打开了，关掉卧室空调 => if window.open==True [ac.power=off]
除非窗户开着，否则打开卧室空调 // 打开卧室空调，除非窗户开着 => if not window.open==True [ac.power=on]
如果走廊有人就打开客厅灯，否则关闭客厅灯 => if motion.occupancy==True [living.power=on] else [living.power=off]
如果卧室温度高于28度，并且窗户关着，就打开风扇 => if (ac.temperature>28 and window.open==False) [fan.power=on]
每天晚上10点，如果门没锁就提醒我锁门 => cron 0 22 * * * | if lock.lock==False [remind <锁门>]
打开风扇，如果窗户开着就关闭卧室空调 => fan.power=on, if window.open==True [ac.power=off]
开灯 // 把灯调到50% => ? Which device
打开餐厅的灯 // 打开电视 // 打开一楼的水壶 // 打开卧室的台灯 // 打开阳台灯 // 打开两盏灯 // 打开客厅灯风扇 => ?
打开其他灯 => ?
客厅灯打开卧室灯调到50% // 关闭所有灯，除了阳台的 // 除了客厅灯，卧室灯也打开 // 除了卧室，关闭所有灯和风扇 => ?
关闭所有开着的灯 => ?
窗户打开就关闭卧室空调 // 窗帘打开的话关闭风扇 // 窗帘关了，打开客厅灯 // 窗帘打开后关闭风扇 => ?
如果打开窗帘就关闭风扇 => ?
打开风扇，10分钟后关闭客厅灯 // 打开风扇10分钟关闭客厅灯 // 如果窗户开着就关风扇，否则晚上10点打开风扇 => ?
窗帘打开多少 => ?
如果窗户开着，10分钟后关闭风扇 // 如果窗户开着并且打开窗帘 // 风扇开到2档 // 晚上把窗帘打开一点 // 打开所有门锁 => ?
明天早上8点提醒我吃药 // 提醒我明天早上8点吃药 // 明天提醒我早上8点吃药。 => once 01-14 08:00 | remind <吃药>
提醒我吃药，明天早上8点 // 明早8点提醒我：吃药 => once 01-14 08:00 | remind <吃药>
明天早上8点提醒我下午3点开会 => once 01-14 08:00 | remind <下午3点开会>
今晚8点提醒我明天交房租 => once 01-13 20:00 | remind <明天交房租>
10分钟后提醒我请假 => once 01-13 10:47 | remind <请假>
10分钟后提醒我和Tom确认 Ｂ２ 方案，不要迟到！ => once 01-13 10:47 | remind <和Tom确认 Ｂ２ 方案，不要迟到！>
每小时提醒我多喝一点水 => interval 3600 | remind <多喝一点水>
晚上10点提醒我关灯 => once 01-13 22:00 | remind <关灯>
每天晚上9点提醒我「如果温度低于5度，然后关窗」 => cron 0 21 * * * | remind <如果温度低于5度，然后关窗>
工作日早上7点叫醒我 => cron 0 7 * * 1-5 | remind <起床>
晚上10点关闭风扇并提醒我睡觉 => once 01-13 22:00 | power=off, remind <睡觉>
晚上10点提醒我睡觉，然后关闭风扇 // 每天早上8点提醒我吃药，周末除外 // 晚上9点提醒我关窗，如果温度低于5度 => ? in quotes
明天早上8点不要提醒我吃药 // 8点提醒我吃药 // 明天提醒我吃药 // 提醒我明天吃药 // 提醒我每天吃药 => ?
每天早上8点提醒我吃药，持续7天 => ?
turn on 客厅灯 // turn on the 客厅灯 please => power=on
in 10 minutes remind me to 打开客厅灯 => once 01-13 10:47 | remind <打开客厅灯>
"""


def rows(table):
    for line in table.strip().splitlines():
        sentences, expected = line.split(" => ")
        yield from ((text, expected) for text in sentences.split(" // "))


def home(*selected):
    return Context(NOW, ZONE, [HOME.get(id_) for id_ in selected], HOME)


CASES = [
    *((("living",), f"{text}开灯", found if "?" in found else f"{found} | power=on") for text, found in rows(TIMING)),
    *(((id_,), *row) for id_, table in ONE_DEVICE.items() for row in rows(table)),
    *(((), *row) for row in rows(WHOLE_HOME)),
]


@pytest.mark.parametrize(("selected", "text", "expected"), CASES)
def test_sentence(selected, text, expected):
    if expected.startswith("?"):
        with pytest.raises(Refused, match=expected[2:] or None):
            meaning(text, home(*selected))
        return
    assert meaning(text, home(*selected)) == expected
    # The stored instruction is read again when a task is edited.
    found = understand(text, home(*selected))
    again = understand(found.instruction, home(*selected))
    assert (again.schedule, again.plan) == (None, found.plan)


@pytest.mark.parametrize("word", ["不要", "别", "不", "魔"])
def test_no_word_is_dropped_wherever_it_stands(word):
    plain = [case for case in CASES[::4] if not any(mark in case[2] for mark in ("?", "<", "if "))]
    assert len(plain) > 50
    for selected, text, _ in plain:
        for at in range(len(text) + 1):
            with pytest.raises(Refused):
                understand(text[:at] + word + text[at:], home(*selected))


def test_a_room_that_shares_a_character_is_another_room():
    with pytest.raises(Refused):
        understand("打开餐厅的灯", home("living", "bed"))


@pytest.mark.parametrize(
    ("text", "label", "expected"),
    [
        ("每天七点半打开客厅灯", "19:30", "cron 30 19 * * * | power=on"),
        ("晚上8点提醒我每天吃药", "when to show it", "cron 0 20 * * * | remind <吃药>"),
        ("把灯调到50%", "卧室灯", "brightness=50"),
        ("关灯", "all of them", "living.power=off, bed.power=off, desk.power=off"),
    ],
)
def test_each_choice_is_a_whole_sentence(text, label, expected):
    with pytest.raises(Ambiguous) as question:
        understand(text, home())
    assert meaning(question.value.choices[label], home()) == expected
