# The notation is explained in en.yaml.
letters: "[\u3400-\u9fff]"
lists:
  noun: "[定时|计划](任务|定时器|提醒|日程|计划)"
  show: (列出|查看|显示|查询|看看|看一下|查一下|告诉我)
  my: "[我的|我][所有|全部|当前|现有][的]"
  alter: (改为|改成|改到|修改为|修改成|更改为|调整为|调整到|换成|设为|设置为)
  part: (时间|时区|执行时间|指令|内容)
  state: (开着|关着|开了|关了|锁了|锁着|在线|离线)

before: ["[请问|请|麻烦][你][帮我|给我]"]
after:
  - "[,|，](吧|谢谢|好吗)"
  - "[,|，|。|;](其他|其余|别的|其它)[设置|内容|的][都][保持]不变"

requests:
  help: [帮助, 你能做什么, 怎么用]
  devices: ["<show><my>设备[列表]", "[我]有哪些设备", 设备列表]
  agenda_today: ["今天有(什么|哪些)安排"]
  agenda_tomorrow: ["明天有(什么|哪些)安排"]
  agenda: ["(这周|本周|接下来)有(什么|哪些)安排", "{device} 有(什么|哪些)安排"]
  sync: ["同步 {device}"]
  holiday_end: ["(结束|关闭|退出)(假期|度假)模式"]
  holiday: ["(开启|打开|进入)(假期|度假)模式 [[,|，](直到|到) {text}]"]
  unskip: ["(不要跳过|取消跳过) {task}"]
  skip: ["跳过 {task} [的]下[一]次[运行|执行]", "跳过 {task}"]
  pause_until: ["暂停 {task} (直到|到) {text}", "(把|将) {task} 暂停到 {text}"]
  copy: ["[把|将] {task} 复制到 {text}"]
  list_finished: ["[<show>]<my>(已完成|已取消|已结束)[的]<noun>"]
  list_paused: ["[<show>]<my>[已]暂停的<noun>"]
  list: ["<show><my><noun>[列表]", "[我][现在]有(哪些|什么)<noun>", "<my><noun>列表", "(我的|所有)<noun>"]
  approvals: ["[<show>]待(审批|批准)[的][请求|命令]"]
  approve: ["批准 [{text}]"]
  deny: ["拒绝 [{text}]"]
  history: ["[<show>] {task} [的](运行|执行)(记录|历史|结果)"]
  pause: ["(暂停|停用|禁用|停止)[一下] {task}", "[把|将] {task} (暂停|停用|停掉)[一下]"]
  resume: ["(恢复|继续|启用|重新启用) {task}", "(把|将) {task} (恢复|启用)"]
  cancel: ["取消[掉] {task}", "(把|将) {task} 取消[掉]"]
  delete: ["(删除|删掉|移除) {task}", "(把|将) {task} (删除|删掉|删了)"]
  run: ["[立即|现在|马上](运行|执行)[一次] {task}"]
  rename: ["[把|将] {task} (重命名为|改名为|的名称改为|的名字改为) {text}"]
  change: ["[把|将|修改] {task} [的][<part>]<alter> {text} [运行|执行]", "修改 {task} [的<part>]为 {text} [运行|执行]"]
  state:
    - "[<show>][当前|设备][的]状态"
    - "[<show>] {device} [现在|当前][的][是什么]状态[是什么|怎么样|如何]"
    - "{device} [现在][还]<state>(吗|没有|没)"
    - "{device} [现在]怎么样[了]"
  show: ["<show> {task} [的](详情|状态)", "{task} [下次]什么时候(运行|执行)", "<show> {task}"]

id: "(任务|定时器)[-|#]{number}"
and: [和, 、, ，, 以及]
every_task: ["[我的](所有|全部)[的]<noun>"]
everything: [全部, 所有]
last_task: ["(这个|那个|该|刚才的|刚才那个|上一个)<noun>", "<noun>"]
it: [它, 这个, 那个]
called_task: ["(名为|叫) {text} 的<noun>", "{text} [的|这个|那个]<noun>", "<noun> {text}"]
new_task: ["(一个|新的) [{text}]<noun>"]
reminders: ["[{text}]提醒[{task}]"]
bare: []

"yes": ["(是|对|好|可以|行)[的]", 确认, 确定]
"no": [不, 不是, 不要, 不用, 不用了, 否, 算了, 取消]
am: [上午, 早上, 早晨, 凌晨]
pm: [下午, 晚上, 傍晚]
all: [全部, 所有, 都要]
ordinals: ["第(一|1)[个]", "第(二|2)[个]", "第(三|3)[个]", "第(四|4)[个]", "第(五|5)[个]"]

completions: ["{answer}{text}", "{text}{answer}"]
daily: ["每天{text}"]
