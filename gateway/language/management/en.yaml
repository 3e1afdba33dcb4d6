# A template has (one|of these), [optional words], <a list from below> and {a slot}. Case does not matter.
letters: "."  # an expression that shows when this language may be in use
lists:
  noun: (task|schedule|timer|reminder|automation|job)
  nouns: (tasks|schedules|timers|reminders|automations|jobs)
  show: (list|show|display|show me|tell me|give me|view)
  my: "[all] [of] [my|the|our]"
  zone: (time zone|timezone|zone)
  timing: (schedule|time|timing)
  alter: (change|update|edit|modify|reschedule|move|set|switch|make)
  be: (is|are)
  coming: "((what is|what's|whats) (scheduled|planned|happening|on the agenda)|what (happens|will happen)|[show|show me] [the|my] agenda)"
  away: (holiday|vacation|away)
  what: (what is|what's|whats|what are)
  state: (on|off|open|closed|locked|unlocked|online|offline|running|connected)

before: ["[(please|hey|ok|okay|now|and|also|actually) [,]] [(can|could|would|will) you] [please]", "i (want|would like) to"]
after:
  - "[,] (please|thanks|thank you|for me|for now)"
  - "[,|.|;] [and|but] (keep|keeping|leave|leaving) (everything else|the rest|all else) [unchanged|the same|as is|as it is|alone]"

# The first that fits is taken.
requests:
  help: [help, "what can (you do|i say)", "/help", "/schedule help", "/?"]
  devices: ["<show> <my> devices", "(what|which) devices (are there|do i have|can i use)", devices, /devices]
  agenda_today: ["(<coming>|/agenda) [for] today [(for|in|to) {device}]", "<coming> (for|in|to) {device} today"]
  agenda_tomorrow: ["(<coming>|/agenda) [for] tomorrow [(for|in|to) {device}]", "<coming> (for|in|to) {device} tomorrow"]
  agenda: ["<coming> [for] this week", "<coming> (for|in|to) {device} [this week]", "[<show>] [the|my] agenda", "/agenda [{device}]"]
  sync: ["/sync [{device}]", "(sync|resync) [{device}]", "put {device} back on [its] schedule"]
  holiday_end: ["/holiday (off|end)", "(end|stop|turn off) [the|my] <away> [mode]", "<away> mode off"]
  holiday:
    - "/holiday [on] [until {text}]"
    - "/holiday {device} [until {text}]"
    - "[start|turn on] <away> mode [on] [for {device}] [(until|till) {text}]"
    - "(i am|i'm|we are|we're) [on] <away> (until|till) {text}"
  unskip:
    - "/schedule unskip {task}"
    - "(unskip|don't skip|do not skip) [the next run of] {task} [after all]"
    - "undo the skip (of|for) {task}"
  skip: ["/schedule skip {task}", "skip [the] next run (of|for) {task}", "skip {task} (once|next time)", "skip {task}"]
  pause_until:
    - "/schedule pause_until {id} {text}"
    - "(/schedule pause|pause|suspend|disable) {task} (until|till) {text}"
  copy: ["[/schedule] copy {task} to {text}", "/schedule copy {id} {text}"]
  list_finished: ["[<show>] <my> (completed|finished|cancelled|canceled|past) <nouns>", "/schedule list (completed|finished)"]
  list_paused: ["[<show>] <my> paused <nouns>", "(what|which) [<nouns>] <be> paused", /schedule list paused]
  list:
    - "[<show>|<what>] <my> [active|current|scheduled|upcoming] <nouns>"
    - "<show> (my|the) schedule"
    - "(what|which) [scheduled] <nouns> (do i have|do we have|are there|are scheduled|are active|exist)"
    - "<what> (scheduled|planned|next|coming up)"
    - list
    - "/(schedule|schedules|tasks) [list|ls] [active]"
  add: ["/schedule (add|create|new) {text}"]
  now: ["/now {text}"]
  approvals: ["[<show>] <my> [pending] approvals", /approvals]
  approve: ["[/](approve|allow) [{text}]"]
  deny: ["[/](deny|reject) [{text}]"]
  history:
    - /schedule (history|runs) {task}
    - "[<show>|<what>] [the] [run] (history|runs|results|last run|last result) (of|for) {task}"
    - "did {task} (run|work|succeed|fail)"
    - "why did {task} fail"
  pause: ["/schedule (pause|disable) {task}", "(pause|suspend|disable|deactivate|stop|turn off) {task}", "put {task} on hold"]
  resume: ["/schedule (resume|enable) {task}", "(resume|unpause|enable|re-enable|reactivate|activate|continue|turn on) {task}"]
  cancel: ["/schedule cancel {task}", "(cancel|call off) {task}"]
  delete: ["/schedule (delete|remove|rm) {task}", "(delete|remove|get rid of) {task}"]
  run: ["/schedule run {task}", "(run|trigger|execute) {task} [now|right now|once now|immediately]"]
  rename: ["/schedule rename {id} {text}", "rename {task} (to|as) {text}", "<alter> the name of {task} to {text}"]
  change:
    - "/schedule (change|edit|update) {id} [to] {text}"
    - "<alter> the (<zone>|<timing>|instruction|action) (of|for) {task} to {text}"
    - "<alter> {task} 's (<zone>|<timing>|instruction|action) to {text}"
    - "<alter> {id} [<zone>|<timing>|instruction] (to|so that it|so it|:) [run|runs|fire|use] {text}"
    - "(make|have|let) {task} (run|fire) {text}"
    - "<alter> {task} (to|so that it|so it) [run|runs|fire|use] {text}"
    - "reschedule {task} for {text}"
  state:
    - "[<show>|<what>] [the] [current] (status|state|readings)"
    - "/(status|state) [{device}]"
    - "[<show>|<what>] [the] [current] (status|state|readings) of {device}"
    - "[<show>|<what>] {device} ['s] (status|state)"
    - "how <be> {device} [doing]"
    - "<what> {device} doing"
    - "<be> {device} [still|currently] <state> [or <state>] [now|right now]"
  show:
    - "/schedule (show|get|info) {task}"
    - "[<show>|<what>] [the] (status|state|details) of {task}"
    - "when (does|will|is) {task} [next] (run|due|fire) [next|again]"
    - "what does {task} do"
    - "(<show>|describe|<what>|tell me about) {task}"
    - "{id}"

# How a task is referred to.
id: "(timer|task)[-|#]{number}"
and: ["[,] and", ","]
every_task: ["(all|every) [of] [my|the|our] (<nouns>|<noun>)", "(my|the) <nouns>"]
everything: [all, everything, them all, all of them]
last_task: ["(that|this|the|the last|the same|my) <noun>"]
it: [it, that, this, that one, this one]
called_task: ["[the|my] <noun> (called|named|about|for|to) {text}", "[the|my] {text} <noun>", "[the|my] <noun> {text}"]
new_task: ["(a|an|another|new|up a|up an) [{text}] <noun> [{task}]"]
reminders: ["[{text}] (reminder|reminders) [{task}]"]
bare: ["(the|my) {text}"]

# Answers to a question.
"yes": ["(yes|y|yeah|yep|sure|ok|okay|confirm|correct|right) [[,] (go ahead|do it)]", go ahead, do it, save it]
"no": ["(no|n|nope) [[,] (thanks|thank you)]", never mind, nevermind, forget it, cancel, stop, don't, neither]
am: ["[in] [the] (am|a.m|morning)"]
pm: ["[in] [the] (pm|p.m|afternoon|evening)", "[at] night"]
all: [all, all of them, both, both of them]
ordinals: ["[the] (first|1st) [one]", "[the] (second|2nd) [one]", "[the] (third|3rd) [one]", "[the] (fourth|4th) [one]", "[the] (fifth|5th) [one]"]

# Ways to join a sentence and the answer to a question about it, tried in order.
completions: ["{answer}, {text}", "{text} {answer}", "at {answer}, {text}", "{text} to {answer}", "{text} by {answer}", "{text} for {answer}"]
# Ways to read the words of a change: as a time of day alone, and as they stand.
daily: ["every day at {text}", "every day {text}"]
