# Simplified Chinese words, in the kinds of en/words.yaml. Those under "Particles" are read by chinese*.py.

says:
  remind: 提醒我
  notify: 通知我
  agent: 让智能体
  all: 所有
  stop: 。
# With no spaces, an unknown character cannot be told from a negation, so it is never taken for part of a name.
open_means_on: true
never_a_name: "[^a-z]"

# ---- Numbers
numeral: {0: [零, 〇], 1: [一], 2: [二, 两], 3: [三], 4: [四], 5: [五], 6: [六], 7: [七], 8: [八], 9: [九]}
multiplier: {10: [十], 100: [百], 1000: [千]}
last: {-1: [最后]}
and_half: [个半]
point: [点]
fraction: {0.5: [半]}
times: [次, 遍]
unit:
  "°": [度, "°"]
  "%": ["%"]
  K: [k, 开尔文]
  W: [w, 瓦]
  ppm: [ppm]
  lx: [lx, 勒克斯]
scale: {°C: [c, ℃, 摄氏], °F: [f, ℉, 华氏], "%": [百分之]}

# ---- Time
period:
  second: [秒, 秒钟]
  minute: [分钟]
  15 minute: [刻钟]
  hour: [小时, 个小时, 钟头, 个钟头]
  day: [天]
  week: [周, 星期, 个星期, 礼拜, 个礼拜]
  month: [个月]
frequency:
  1 day: [每日, 天天]
  1 month: [每月]
  1 year: [每年]
meridiem: {am: [凌晨]}
oclock: [点, 点钟, 时]
noon: {noon: [中午, 正午], midnight: [午夜]}
minutes: {15: [一刻], 30: [半], 45: [三刻]}
part:
  morning: [早上, 早晨, 上午, 清晨, 清早, 早]
  noon: [中午]
  afternoon: [下午, 午后]
  evening: [晚上, 傍晚, 晚间, 晚]
  night: [夜里, 夜间, 深夜, 半夜]
  midnight: [午夜]
parts: {night: [每夜]}
this_part: {morning: [今早, 今晨], evening: [今晚], night: [今夜]}
days_ahead: {-1: [昨天], 0: [今天, 今日], 1: [明天, 明日, 明], 2: [后天], 3: [大后天]}
shift:
  week 0: [本周, 这周, 这星期, 这个星期, 这礼拜, 这个礼拜]
  week 1: [下周, 下星期, 下个星期, 下礼拜, 下个礼拜]
  week 2: [下下周]
  month 0: [本月, 这个月]
  month 1: [下月, 下个月]
  year 0: [今年]
  year 1: [明年]
weekday:
  1: [周一, 星期一, 礼拜一]
  2: [周二, 星期二, 礼拜二]
  3: [周三, 星期三, 礼拜三]
  4: [周四, 星期四, 礼拜四]
  5: [周五, 星期五, 礼拜五]
  6: [周六, 星期六, 礼拜六]
  7: [周日, 星期日, 礼拜日, 周天, 星期天, 礼拜天]
weekend: &short {1: [一], 2: [二], 3: [三], 4: [四], 5: [五], 6: [六], 7: [日, 天]}
weekdays: *short
weekends:
  12345: [工作日]
  67: [周末, 双休日, 周六日]
  135: [周一三五, 星期一三五]
  246: [周二四六, 星期二四六]
month:
  1: [一月, 1月, 01月, 一月份, 1月份]
  2: [二月, 2月, 02月, 二月份, 2月份]
  3: [三月, 3月, 03月, 三月份, 3月份]
  4: [四月, 4月, 04月, 四月份, 4月份]
  5: [五月, 5月, 05月, 五月份, 5月份]
  6: [六月, 6月, 06月, 六月份, 6月份]
  7: [七月, 7月, 07月, 七月份, 7月份]
  8: [八月, 8月, 08月, 八月份, 8月份]
  9: [九月, 9月, 09月, 九月份, 9月份]
  10: [十月, 10月, 十月份, 10月份]
  11: [十一月, 11月, 十一月份, 11月份]
  12: [十二月, 12月, 十二月份, 12月份]
abbreviation:
  UTC: [utc, gmt, 协调世界时, 格林尼治时间]
  Asia/Shanghai: [北京时间, 中国时间, 上海时间, 中国标准时间, 东八区]
  Asia/Hong_Kong: [香港时间]
  Asia/Taipei: [台北时间]
  Asia/Singapore: [新加坡时间]
  Asia/Tokyo: [东京时间, 日本时间]
  Asia/Seoul: [首尔时间, 韩国时间]
  Europe/London: [伦敦时间, 英国时间]
  Europe/Berlin: [柏林时间, 德国时间]
  Europe/Paris: [巴黎时间, 法国时间]
  Europe/Moscow: [莫斯科时间]
  America/New_York: [纽约时间, 美东时间, 美国东部时间]
  America/Los_Angeles: [洛杉矶时间, 美西时间, 太平洋时间]
  Australia/Sydney: [悉尼时间]
  America/Chicago Asia/Shanghai America/Havana: [cst]
  America/New_York America/Chicago America/Denver America/Los_Angeles: [美国时间]
untimely: [前, 后, 以前, 之前, 以后, 之后, 提前, 推迟, 左右, 当, 每当, 一旦, 的时候, 期间, 之间, 以内, 之内, 稍后, 待会, 一会, 等会,
  日出, 日落, 天黑, 天亮, 黄昏, 白天, 睡前, 饭后, 节假日, 假期, 法定, 春节, 农历, 夏天, 冬天, 月初, 月底, 月末, 隔天, 每次, 偶尔, 经常,
  上周, 上个月, 去年, 前天, 昨晚, 次日, 第二天, 暂时, 临时, 早点, 晚点, 当地时间, 本地时间]
now: [现在, 立即, 立刻, 马上]

# ---- Actions. 开 and 关 are "open" and "close", which are on and off for a device that does neither.
verb:
  set: [设, 设置, 设定, 调, 调整, 调节, 切换, 切, 改, 修改, 更改, 换, 变, 转, 保持, 进入, 使用, 调回, 改回, 切回, 换回, 切换回]
  open: [开, 打开, 开启, 拉开, 自动打开, 自动开启]
  close: [关, 关闭, 关掉, 关上, 拉上, 合上, 自动关闭, 自动关掉]
  on: [启动, 启用, 点亮, 开机, 接通, 通电, 运行]
  off: [熄灭, 熄, 关机, 断电, 停用]
  stop: [停止, 停掉]
  lock: [锁, 锁上, 上锁, 锁好, 锁定, 锁住]
  unlock: [解锁, 开锁]
  read: [告诉我, 查看, 查询, 查, 看看, 读取, 播报, 报告, 汇报, 显示]
  run: [执行]
  check: [检查]
state:
  open: [开, 打开, 开启, 开着, 打开着]
  close: [关, 关闭, 关上, 关掉, 关着]
  on: [亮着, 运行, 运行中]
  lock: [锁着, 上锁, 锁上, 锁好, 锁定]
  unlock: [解锁, 没锁, 未锁]
  occupied: [有人]
  vacant: [没人, 没有人, 无人]
direction:
  "+": [调高, 调大, 提高, 升高, 增加, 增大, 加大, 上调, 提升, 升起, 升]
  "-": [调低, 调小, 降低, 减少, 减小, 下调, 降下, 降]
  + temperature: [升温]
  "- temperature": [降温]
  + brightness: [调亮]
  "- brightness": [调暗]
level:
  max: [最大, 最高, 最亮, 最快, 最大值, 最高档]
  min: [最小, 最低, 最暗, 最慢, 最小值, 最低档]
  half: [一半, 到一半, 至一半, 为一半]
  high: [高, 高速, 高档, 高风]
  medium: [中, 中速, 中档, 中风, 中等]
  low: [低, 低速, 低档, 低风]
fully: [完全]
mode:
  heat: [制热, 加热, 供暖, 取暖, heat]
  cool: [制冷, cool]
  auto: [自动, auto]
  eco: [节能, 省电, 经济, eco]
  dry: [除湿, 抽湿]
  fan_only: [送风, 通风]
  away: [离家, 外出]
  sleep: [睡眠]
  comfort: [舒适]
  boost: [强力, 强劲]
  manual: [手动]
  night: [夜间模式]
  home: [在家模式, 居家模式]
  holiday: [度假]
color:
  red: [红色]
  green: [绿色]
  blue: [蓝色]
  yellow: [黄色]
  orange: [橙色, 橘色]
  purple: [紫色]
  pink: [粉色, 粉红色]
  white: [白色]
  cyan: [青色]
  gold: [金色]
  light blue: [浅蓝色]
  dark blue: [深蓝色]
  sky blue: [天蓝色]
  warm white: [暖白, 暖白色, 暖白光, 暖光]
  neutral white: [中性光, 自然光]
  cool white: [冷白, 冷白色, 冷白光, 冷光]
property:
  temperature: [温度]
  reading: [室温, 当前温度, 实际温度, 室内温度]
  target_temperature: [目标温度, 设定值]
  humidity: [湿度]
  mode: [模式, 工作模式, 运行模式]
  preset: [预设, 预设模式]
  power: [电源]
  brightness: [亮度]
  color: [颜色]
  color_temperature: [色温]
  speed: [风速, 速度, 转速, 风量]
  position: [位置, 开度, 开合度]
  battery: [电量, 电池电量]
  status: [状态]

# ---- Devices. A word that is a qualifier as well as a noun must itself be in the device's name.
noun:
  thermostat: [温控器, 恒温器, 温控, 温度控制器, 温控面板, 空调]
  heating: [暖气, 暖气片, 地暖, 取暖器, 电暖器, 加热器, 暖风机, 锅炉, 壁挂炉]
  cooling: [冷气] # a 空调 heats as well, so switching it on implies no mode
  light: [灯, 灯光, 电灯, 灯泡, 照明, 台灯, 吊灯, 壁灯, 夜灯, 筒灯, 射灯, 灯带, 落地灯, 吸顶灯, 床头灯, 主灯]
  switch: [开关, 插座, 插头, 排插, 继电器]
  fan: [风扇, 电扇, 电风扇, 吊扇, 排气扇, 换气扇]
  blind: [窗帘, 百叶窗, 卷帘, 纱帘, 遮阳帘]
  door: [门, 前门, 后门, 大门, 车库门, 卷帘门]
  window: [窗, 窗户, 天窗]
  valve: [阀门, 水阀, 燃气阀]
  lock: [锁]
  sensor: [传感器, 温度计, 温湿度计, 温度传感器, 门磁]
  appliance: [电视, 热水器, 加湿器, 除湿机, 净化器, 水壶, 咖啡机, 电饭煲, 洗衣机, 充电器, 水泵, 电热毯, 饮水机, 音箱, 路由器]
  device: [设备, 电器]
qualifier: [空调, 台灯, 吊灯, 壁灯, 夜灯, 筒灯, 射灯, 灯带, 落地灯, 吸顶灯, 床头灯, 主灯, 吊扇, 排气扇, 换气扇, 百叶窗, 卷帘, 纱帘, 遮阳帘,
  前门, 后门, 大门, 车库门, 卷帘门, 天窗, 水阀, 燃气阀, 地暖, 锅炉, 壁挂炉, 电视, 热水器, 加湿器, 除湿机, 净化器, 水壶, 咖啡机, 电饭煲,
  洗衣机, 充电器, 水泵, 电热毯, 饮水机, 音箱, 路由器, 空气, 床头, 小米, 米家, 飞利浦, 宜家, 格力, 海尔]
room: [客厅, 卧室, 主卧, 次卧, 主卧室, 客房, 书房, 厨房, 餐厅, 卫生间, 洗手间, 浴室, 厕所, 阳台, 走廊, 过道, 玄关, 门口, 门厅, 大厅,
  车库, 地下室, 阁楼, 儿童房, 婴儿房, 办公室, 会议室, 仓库, 机房, 花园, 院子, 楼梯, 楼上, 楼下, 室外, 户外, 一楼, 二楼, 三楼, 四楼,
  五楼, 1楼, 2楼, 3楼, 4楼, 5楼]
all: [所有, 全部, 每个, 每台, 每盏, 全屋]
any: [任何, 任一, 任意, 任何一个, 任意一个]
except: [除了, 除]
pronoun: [它, 它们]
the: [这个, 那个, 这些, 这台, 这盏, 我的, 家里, 房间, 屋里, 智能, 当前]
of: [的, 里, 里的, 里面的]
link: [在]
to: [到, 至, 为, 成]
back: [恢复, 恢复原状, 恢复原样, 恢复原来的设置, 恢复原来的温度, 恢复到原来的温度, 恢复到原来的状态, 还原, 复原, 调回去, 改回去, 调回来]

# ---- Sentences
and: [和, 与, 跟, 及, 以及, 、, 并, 并且, 而且, 且, 同时]
comma: [",", ，]
stop: [。, ".", ";", "!", "?"]
then: [然后, 再, 然后再, 接着, 随后]
if: [如果, 若, 假如, 要是, 只有]
unless: [除非]
otherwise: [否则, 不然, 要不然, 否则的话]
or: [或, 或者]
not: [不, 没, 没有, 未, 不是]
is: [是, 处于, 已, 已经, 还是, 仍然, 正在]
comparator:
  ">": [高于, 大于, 超过, 多于, ">"]
  "<": [低于, 小于, 少于, 不到, 不足, "<"]
  ">=": [不低于, 不小于, 不少于, 至少, 达到, 大于等于, 以上, 及以上, 或以上, ">=", ≥]
  "<=": [不高于, 不大于, 不超过, 至多, 小于等于, 以下, 及以下, 或以下, "<=", ≤]
  "==": [等于]
  "!=": [不等于, ≠]
# Each with the text that it shows when the sentence gives none.
remind:
  提醒: [提醒我, 提醒我们, 提醒一下我, 提醒我一下]
  起床: [叫醒我, 叫我起床]
notify:
  通知: [通知我, 给我发消息, 给我发通知]
agent: [让智能体]
courtesy:
  could: [能帮我, 可以帮我, 能不能帮我, 你能帮我, 你可以帮我]
  please: [请, 请你, 请问, 麻烦, 麻烦你, 帮我, 帮忙, 给我, 替我, 谢谢, 你好, 吧, 一下, 一次, 一起, 好吗, 可以吗,
    记得, 别忘了, 不要忘了, 我想, 我要]
# Listed so that a refusal quotes them whole; any unknown character stops a sentence just the same.
hazard: [不要, 别, 不用, 不许, 不能, 禁止, 取消, 其他, 其余, 一些, 部分, 稍微, 可能, 也许, 大概, 是否, 是不是, 有没有]
idle: [什么都不做, 保持不变, 不变]

# ---- Particles
object_mark: [把, 将, 让] # 把灯打开
both: [都, 全都, 统统]
besides: [以外, 之外, 外] # closes a 除了
excepted: [除外] # 卧室灯除外
so: [就, 则, 那么, 那就, 那么就, 的话, 才] # only after a condition or a time
done: [了]
asks: [吗]
lists: [和, 与, 跟, 及, 以及, 、] # an "and" between devices, not between clauses
lead: [":"]
question: {any: [多少, 是多少, 有多少, 是什么], temperature: [多少度, 是多少度, 几度]}
standing: [开着, 打开着, 关着, 亮着, 运行中, 锁着, 没锁, 未锁] # describe a device, and never command one
