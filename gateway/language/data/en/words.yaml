# English words. A kind is a list of phrases, or a map from a meaning to such a list. A phrase may be of several kinds.

says:
  remind: "Remind me: "
  notify: "Notify me: "
  agent: "Ask the agent: "
  all: "all "
  stop: "."
  if: "if"
  rises: "rises to"
  falls: "falls to"
# Unknown words of these shapes could change the meaning, so they are never taken for part of a name.
never_a_name: "n't$|^(?!shelly|family|emily|kelly|molly|sally|billy|lily|holly|polly|assembly).{3,}ly$|^non|[\u3400-\u9fff]"
# Read through a slip of the keyboard. Only words whose slips are no other words belong here.
mended: [turn, switch, lights, light, brightness, temperature, thermostat, degrees, percent, please, change, curtains,
  socket, tomorrow, minutes, seconds, tuesday, wednesday, thursday, saturday, morning, afternoon, january, february,
  reminder, weekdays, weekends, midnight, fahrenheit, celsius]

# ---- Numbers
numeral:
  0: [zero, oh]
  1: [one]
  2: [two, a couple of, a couple]
  3: [three]
  4: [four]
  5: [five]
  6: [six]
  7: [seven]
  8: [eight]
  9: [nine]
  10: [ten]
  11: [eleven]
  12: [twelve]
  13: [thirteen]
  14: [fourteen]
  15: [fifteen]
  16: [sixteen]
  17: [seventeen]
  18: [eighteen]
  19: [nineteen]
  20: [twenty]
  30: [thirty]
  40: [forty, fourty]
  50: [fifty]
  60: [sixty]
  70: [seventy]
  80: [eighty]
  90: [ninety]
multiplier: {100: [hundred, a hundred], 1000: [thousand, a thousand]}
ordinal:
  1: [first]
  2: [second]
  3: [third]
  4: [fourth]
  5: [fifth]
  6: [sixth]
  7: [seventh]
  8: [eighth]
  9: [ninth]
  10: [tenth]
  11: [eleventh]
  12: [twelfth]
  13: [thirteenth]
  14: [fourteenth]
  15: [fifteenth]
  16: [sixteenth]
  17: [seventeenth]
  18: [eighteenth]
  19: [nineteenth]
  20: [twentieth]
  30: [thirtieth]
ordinal_suffix: [st, nd, rd, th]
last: {-1: [last, final]}
and_half: [and a half, and half, ½, and 1/2, 1/2, and one half]
point: [point]
fraction:
  0.5: [half, half a, half an, a half, half of an, half-, a half an, 1/2, 1/2 an]
  0.25: [quarter, quarter of an, a quarter of an, a quarter, quarter-, quarter an]
  0.75: [three quarters of an]
repeats: {1: [once, just once, only once], 2: [twice], 3: [thrice]}
times: [times, time, x, occurrences, runs]
unit:
  "°": ["°", degree, degrees, deg, degs]
  "%": ["%", percent, per cent, pct, percentage]
  K: [k, kelvin, kelvins]
  W: [w, watt, watts]
  kW: [kw, kilowatt, kilowatts]
  mired: [mired, mireds]
  ppm: [ppm]
  lx: [lx, lux]
scale:
  °C: [c, ℃, celsius, centigrade, celcius, in celsius]
  °F: [f, ℉, fahrenheit, farenheit, in fahrenheit]

# ---- Time
period:
  second: [second, seconds, sec, secs, s]
  minute: [minute, minutes, min, mins, m]
  hour: [hour, hours, hr, hrs, h]
  day: [day, days, d]
  week: [week, weeks, wk, wks]
  2 week: [fortnight, fortnights]
  month: [month, months]
  year: [year, years, yr, yrs]
frequency:
  1 minute: [minutely]
  30 minute: [half-hourly, half hourly]
  1 hour: [hourly]
  1 day: [daily, everyday, all days, on all days, every day of the week, each day of the week, seven days a week,
    7 days a week]
  1 week: [weekly]
  2 week: [fortnightly]
  1 month: [monthly]
  3 month: [quarterly]
  1 year: [yearly, annually]
meridiem:
  am: [am, a.m., a.m, a m, in the am, in the a.m.]
  pm: [pm, p.m., p.m, p m, p, in the pm, in the p.m.]
oclock: [o'clock, oclock, o clock, o' clock]
noon: {noon: [noon, midday, mid-day, mid day, noontime], midnight: [midnight, mid-night, mid night]}
minutes: {15: [quarter, a quarter], 30: [half]}
part:
  morning: [morning, early morning]
  afternoon: [afternoon, late afternoon]
  evening: [evening, late evening, early evening]
  night: [night, late night]
parts: {morning: [mornings], afternoon: [afternoons], evening: [evenings], night: [nights, nightly]}
this_part:
  morning: [this morning]
  afternoon: [this afternoon]
  evening: [this evening]
  night: [tonight, tonite, this night]
days_ahead:
  -1: [yesterday]
  0: [today]
  1: [tomorrow, tmr, tmrw, tommorow, tomorow, tommorrow]
  2: [day after tomorrow, the day after tomorrow]
shift:
  week 0: [this week]
  week 1: [next week]
  month 0: [this month]
  month 1: [next month]
  year 0: [this year]
  year 1: [next year]
weekday:
  1: [monday, mon]
  2: [tuesday, tue, tues]
  3: [wednesday, wed, weds]
  4: [thursday, thu, thur, thurs]
  5: [friday, fri]
  6: [saturday, sat]
  7: [sunday, sun]
weekdays:
  1: [mondays, monday's]
  2: [tuesdays, tuesday's]
  3: [wednesdays, wednesday's]
  4: [thursdays, thursday's]
  5: [fridays, friday's]
  6: [saturdays, saturday's]
  7: [sundays, sunday's]
weekend:
  12345: [weekday, week day, workday, work day, working day, business day]
  67: [weekend, weekend day, week-end]
weekends:
  12345: [weekdays, week days, workdays, work days, working days, business days, during the week, during the work week,
    m-f]
  135: [mwf, m/w/f]
  67: [weekends, weekend days]
month:
  1: [january, jan, jan.]
  2: [february, feb, feb.]
  3: [march, mar, mar.]
  4: [april, apr, apr.]
  5: [may]
  6: [june, jun, jun.]
  7: [july, jul, jul.]
  8: [august, aug, aug.]
  9: [september, sep, sept, sep., sept.]
  10: [october, oct, oct.]
  11: [november, nov, nov.]
  12: [december, dec, dec.]
edge: {1: [start, beginning], -1: [end]} # of a month
feast:
  1 1: [new year's day, new years day]
  2 14: [valentine's day, valentines day]
  12 24: [christmas eve]
  12 25: [christmas day]
  12 31: [new year's eve, new years eve, the end of the year]
# Several zones with spaces between make a question.
abbreviation:
  UTC: [utc, gmt, z, zulu]
  America/New_York: [et, est, edt, eastern time, eastern standard time, eastern daylight time, us eastern]
  America/Chicago: [ct, cdt, central time, us central]
  America/Denver: [mt, mdt, mountain time]
  America/Los_Angeles: [pt, pst, pdt, pacific time, pacific standard time, pacific daylight time, us pacific, pacific]
  Europe/Berlin: [cet, cest, central european time]
  Europe/Athens: [eet, eest]
  Europe/Moscow: [msk]
  Asia/Tokyo: [jst]
  Asia/Seoul: [kst]
  Asia/Singapore: [sgt]
  Asia/Hong_Kong: [hkt]
  Asia/Shanghai: [china standard time]
  Australia/Sydney: [aedt]
  Pacific/Auckland: [nzst, nzdt]
  America/Chicago Asia/Shanghai America/Havana: [cst]
  America/Denver America/Phoenix: [mst]
  Asia/Kolkata Europe/Dublin Asia/Jerusalem: [ist]
  Europe/London Asia/Dhaka: [bst]
  America/Halifax Asia/Riyadh: [ast]
  Australia/Sydney Australia/Brisbane: [aest]
# Places that no IANA name spells.
region:
  Asia/Shanghai: [beijing, china, shenzhen, guangzhou, hangzhou]
  Asia/Kolkata: [india, delhi, new delhi, mumbai, bangalore]
  Asia/Tokyo: [japan, osaka]
  Europe/London: [uk, britain, england]
  Europe/Berlin: [germany, munich, frankfurt, hamburg]
  Europe/Paris: [france]
  America/New_York: [nyc, boston, miami, atlanta]
  America/Chicago: [dallas, houston]
  America/Los_Angeles: [san francisco, seattle, california]
  Pacific/Auckland: [auckland, new zealand, wellington]
  Pacific/Honolulu: [honolulu, hawaii]
# Words about time that the grammar has no phrase for.
untimely: [before, after, until, till, since, during, while, when, whenever, later, soon, early, earlier, late, ago,
  prior, ahead, advance, next, following, previous, sunrise, sunset, dawn, dusk, bedtime, lunchtime, dinnertime,
  overnight, daytime, nighttime, holiday, holidays, christmas, easter, winter, summer, spring, autumn, fall, season,
  periodic, recurrent, repeated, biweekly, bimonthly, sometimes, always, often, regularly, randomly, periodically, temporarily, briefly, within,
  starting, ending, beginning, end, between, past, odd, even, alternate, weeknight, weeknights, as soon as, as long as,
  today's, tomorrow's, tonight's, yesterday's, last night, on my birthday, on thanksgiving, on halloween, eastern,
  dinner time, lunch time, bed time, on payday, on vacation]
now: [now, right now, immediately, right away, straight away, at once, asap]

# ---- Actions
verb:
  set: [set, turn, switch, put, make, change, adjust, keep, hold, maintain, bring, get, have, flip, flick, power, move,
    go, shift, modify, alter, update, program, configure, place, use, select, choose, give me, give, dial, roll, pull,
    slide, make sure, ensure, tune, swap, convert, setting, turning, switching, changing, putting, making, set up,
    switch over, change over, tell, paint, tint, let, reset, push, fix, regulate, fade, pop, hit, take, draw, aim for,
    go with]
  on: [activate, enable, start, start up, power up, fire up, boot up, light up, illuminate, engage, energize, begin,
    kick on, activating, enabling, start powering, start running, start using, spin up, let there be, give me some,
    i need some, i want some, give power to, supply power to, restore power to, start spinning, crank on]
  off: [deactivate, disable, kill, cut, shut down, shutdown, power down, extinguish, put out, turn out, disengage,
    stop powering, stop running, stop using, deactivating, disabling, shutoff, turnoff, turn of, switch of, no more,
    shutting down, switchoff, stop spinning, douse, disconnect, unplug, remove power, remove the power]
  run: [run, execute, trigger, invoke, call, press, send, do, repeat, schedule, do it, do this, fire]
  stop: [stop, halt, cease]
  open: [open, open up, opening, unshut, uncover, draw back, draw open, draw up, pull back]
  close: [close, shut, closing, shutting, close up, close down, let down, draw down]
  lock: [lock, lock up, secure]
  unlock: [unlock]
  toggle: [toggle]
  raise: [raise, increase, lift, boost, bump, crank, raising, increasing, speed up]
  lower: [lower, decrease, reduce, drop, lowering, decreasing, slow down, slow]
  brighten: [brighten, lighten]
  dim: [dim, darken, dimmed]
  heat: [heat, warm, start heating, heated, warmed]
  cool: [cool, chill, cool off, start cooling, cooled]
  read: [tell me, show me, show, read, report, what is, what's, whats, what are, what, tell me whether, how is, how's, display, say]
  check: [check, measure, look at, monitor]
asking: # a question that names its property
  temperature: [how hot, how warm, how cold]
  humidity: [how humid]
  brightness: [how bright]
state:
  on: [on, running, enabled, activated, active, lit, turned on, switched on, powered on, powered, turnon, going, spinning,
    spin, started]
  off: [off, out, disabled, deactivated, inactive, turned off, switched off, powered off, shut off, stopped]
  open: [open, opened]
  close: [closed, shut]
  lock: [locked]
  unlock: [unlocked]
  occupied: [occupied, detected]
  vacant: [unoccupied, vacant, empty]
direction:
  "+": [up, higher, more]
  "-": [down, lower, less]
  + temperature: [warmer, hotter]
  "- temperature": [cooler, colder]
  + brightness: [brighter]
  "- brightness": [dimmer, darker]
  + speed: [faster]
  "- speed": [slower]
level:
  max: [max, maximum, full, highest, brightest, fastest, top speed, full blast, full power, as bright as possible,
    as high as possible, as fast as possible, max out, maxed out, maximize, maximise, as bright as it goes,
    as bright as they go, as bright as it can go, as high as it goes, as high as it can go, as fast as it can go]
  min: [min, minimum, lowest, dimmest, slowest, as dim as possible, as low as possible, minimize, minimise]
  half: [half, halfway, half way, half-way]
  high: [high, fast]
  medium: [medium, mid]
  low: [low, slow]
measured: {brightness: [bright]} # after an amount
switching: [power, shut, start, fire, boot] # verbs for which "up" and "down" are on and off
wanting: [power, use, some light, some heat, some cooling] # with no value, these ask for it to be on
unplugging: [disconnect, unplug] # "off" only of a plug or an appliance
leading: {on: [light], off: [no]} # verbs only at the start: "light the lamp", "no lights"
wish: [i want, i need, i would like, i'd like, we want, we need]
for_now: [for the night, for the day] # says nothing more only of a thing that is shut or switched off
so_that: [so that, so]
temporarily: [temporarily]
fully: [fully, completely, all the way, entirely, totally, wide]
mode:
  heat: [heat, heating, warm, hot, warm air, hot air]
  cool: [cool, cooling, cold, cool air, cold air, ac, a/c, air conditioning]
  auto: [auto, automatic]
  heat_cool: [heat cool, heat_cool, heat/cool]
  eco: [eco, economy, energy saving, energy-saving, energy saver, power saving]
  dry: [dry, drying, dehumidify, dehumidifying, dehumidification]
  fan_only: [fan only, fan_only, fan-only, fan, only fan, only the fan, just the fan, ventilation, ventilate]
  away: [away]
  sleep: [sleep]
  comfort: [comfort]
  boost: [boost]
  manual: [manual]
  night: [night mode]
  day: [day mode]
  home: [home mode]
  holiday: [holiday mode]
  summer: [summer mode]
  winter: [winter mode]
color:
  red: [red]
  green: [green]
  blue: [blue]
  yellow: [yellow]
  orange: [orange]
  purple: [purple]
  pink: [pink]
  white: [white]
  black: [black]
  brown: [brown]
  gray: [gray, grey]
  cyan: [cyan]
  magenta: [magenta]
  violet: [violet]
  indigo: [indigo]
  turquoise: [turquoise]
  teal: [teal]
  gold: [gold, golden]
  silver: [silver]
  lavender: [lavender]
  lime: [lime]
  aqua: [aqua]
  crimson: [crimson]
  maroon: [maroon]
  navy: [navy, navy blue]
  beige: [beige]
  light blue: [light blue]
  light green: [light green]
  light pink: [light pink]
  light yellow: [light yellow]
  dark blue: [dark blue]
  dark green: [dark green]
  dark red: [dark red]
  dark orange: [dark orange]
  sky blue: [sky blue]
  hot pink: [hot pink]
  warm white: [warm white, soft white]
  neutral white: [neutral white]
  cool white: [cool white, cold white, daylight]
property:
  temperature: [temperature, temp, temperatures]
  reading: [current temperature, current temp, actual temperature, measured temperature]
  target_temperature: [target temperature, target temp, target, setpoint, set point, set-point, desired temperature,
    temperature setting, temperature setpoint, temperature target, target_temperature]
  humidity: [humidity, relative humidity]
  mode: [mode, operation, operation mode, operating mode, function]
  preset: [preset, preset mode]
  power: [power, electricity, power supply]
  brightness: [brightness, intensity, luminosity]
  color: [color, colour, colors, colours]
  color_temperature: [color temperature, colour temperature, color temp, colour temp, white temperature]
  speed: [speed]
  position: [position]
  battery: [battery, battery charge]
  occupancy: [occupancy, motion, presence]
  status: [status, state]

# ---- Devices. nouns.py says which devices each meaning fits.
noun:
  thermostat: [thermostat, hvac, climate, climate control, heat pump, trv, aircon unit, thermo, temperature control]
  heating: [heating, heat, heater, furnace, boiler, radiator, some heat]
  cooling: [ac, a/c, a.c., aircon, air con, air conditioner, air conditioning, air-conditioner, air-conditioning, cooling,
    air, airconditioner, cooler, some cooling]
  light: [light, lamp, bulb, lightbulb, chandelier, spotlight, floodlight, sconce, led, lantern, night light, nightlight,
    night lamp, light strip, led strip, lightstrip, downlight, light fixture, backlight, some light]
  switch: [switch, plug, socket, outlet, relay, power strip, power point, smartplug, wemo]
  fan: [fan, ventilator, extractor, blower]
  cover: [cover]
  blind: [blind, curtain, shade, shutter, drape, awning, roller, window covering]
  door: [door, door opener]
  gate: [gate]
  window: [window, skylight]
  valve: [valve]
  lock: [lock, deadbolt]
  sensor: [sensor, thermometer, detector, contact, meter]
  appliance: [kettle, coffee maker, coffee machine, tv, television, radio, charger, pump, sprinkler, humidifier,
    dehumidifier, purifier, air purifier, printer, washer, washing machine, dryer, dishwasher, oven, iron, fountain,
    speaker, computer, router, toaster, water heater, blanket, fridge]
  device: [device, appliance, unit, system, thing]
nouns:
  thermostat: [thermostats, trvs]
  heating: [heaters, radiators]
  cooling: [air conditioners, acs]
  light: [lights, lamps, bulbs, lighting, lightings, spotlights, floodlights, leds, sconces, night lights, downlights,
    christmas lights]
  switch: [switches, plugs, sockets, outlets, relays]
  fan: [fans]
  cover: [covers]
  blind: [blinds, curtains, shades, shutters, drapes, awnings, window coverings]
  door: [doors]
  gate: [gates]
  window: [windows, skylights]
  valve: [valves]
  lock: [locks]
  sensor: [sensors]
  appliance: [sprinklers, pumps, chargers, speakers]
  device: [devices, appliances]
room: [kitchen, bedroom, bathroom, living room, livingroom, dining room, dining, living, lounge, hall, hallway, corridor,
  office, study, garage, basement, cellar, attic, loft, nursery, porch, patio, garden, yard, backyard, balcony, terrace,
  deck, driveway, entrance, entry, entryway, foyer, lobby, landing, stairs, staircase, stairway, upstairs, downstairs,
  outside, outdoors, den, library, laundry, pantry, closet, toilet, restroom, washroom, bath, shower, gym, workshop, shed,
  greenhouse, conservatory, playroom, sunroom, sun room, studio, floor, storey, pool, bed room, bedrooms, mudroom, suite,
  first floor, second floor, third floor, 1st floor, 2nd floor, 3rd floor, top floor, theater, warehouse, lab, bar]
qualifier: [kids', boys', girls', parents', walk-in, under cabinet, under-cabinet, ceiling, overhead, desk, table, bedside, nightstand, night stand, wall, front, rear, side, left, right, master,
  guest, kids, kid's, children's, baby, outdoor, indoor, exterior, reading, exhaust, sliding, standing, hue, philips, ikea,
  tasmota, shelly, sonoff, nest, belkin, tuya, tp-link, ecobee, lifx, family, utility, ground, north, south, east, west,
  upper, corner, pendant, accent, bed, sitting, drawing, christmas tree, tower, back, sink, stove, counter, island, couch,
  sofa, mirror, cabinet, fireplace, shelf]
# Words that say nothing about which device is meant, unless a name holds them.
neutral: [smart, current, selected, main, room, area, house, home, apartment, flat, place, here, inside, indoors, central,
  connected, electric, electrical, space, zone]
# Words that put a reading or a setting somewhere else, unless the device is called so.
elsewhere: [outside, outdoor, outdoors, exterior, external, water, pool, weather, forecast, soil, body, cpu]
all: [all, every, each, both, everything, all of, each of, whole, entire, everywhere]
any: [any, any of, either, a single]
except: [except, except for, but, but not, apart from, other than, excluding, besides]
pronoun: [it, them, this one, that one]
the: [the, my, our, this, that, these, those, a, an, its, their, your, can the, could the, can my, could my]
source: [from]
link: [in, all over, by the, by my, next to, near, beside, of, for, on, at, inside, from, throughout, using, with, via, by turning on, by switching on, by using,
  by running, by starting, tagged, named, called, above the, over the, under the, behind the]
to: [to, into, as, to be, "=", in to, over to]
# Words that add nothing beside a value.
padding: [level, setting, value, shine, glow, be, set, reading, "-", degrees of, shade of, turned, switched, changed, should be,
  needs to be, need to be, must be, has to be, command, from running, number, from spinning, need to go,
  needs to go, a nice, a lovely, a comfortable, a cozy, a cosy, a steady, a constant, tone, percentage, of the way, blow]
back: [back, revert, restore, go back, back again, back to normal, as before, as it was, undo, to what it was,
  to how it was, to normal, the previous setting, the previous value, the previous temperature]
with: [with, using]

# ---- Sentences
and: [and, "&", as well as, and also]
comma: [","]
stop: [".", ";", "!", "?", "...", "…"]
then: [then, and then, after that, afterwards]
if: [if, only if, but only if, but if, provided, provided that, in case, check if, check whether, see if, whether]
whether: [whether] # an "if" only after "check"
if_so: [if so, and if so]
unless: [unless, except if, but not if]
otherwise: [otherwise, else, or else, if not, "if not,"]
or: [or]
not: [not, isn't, aren't, is not, are not, no]
is: [is, are, it's, reads, shows, is still, is already, are still, there is, there's, is at, is set to, is in]
comparator:
  ">": [above, over, more than, greater than, higher than, exceeds, ">", goes above, rises above, gets above, goes over,
    climbs above, rises over]
  "<": [below, under, less than, lower than, "<", drops below, falls below, goes below, gets below, dips below,
    drops under, falls under, goes under]
  ">=": [at least, ">=", ≥, at or above, no less than, or more, or above, or higher, or over, greater than or equal to,
    is at least, is at or above, rises to, climbs to, goes up to]
  "<=": [at most, "<=", ≤, at or below, no more than, or less, or below, or lower, or under, less than or equal to,
    is at most, is at or below, falls to, drops to, goes down to]
  "==": [equals, equal to, exactly, "=="]
  "~": [reaches, hits, gets to, has reached] # from either side
  "!=": ["!=", ≠, differs from]
  "> temperature": [warmer than, hotter than]
  "< temperature": [colder than, cooler than]
  "> brightness": [brighter than]
  "< brightness": [dimmer than]
# Each with the text that it shows when the sentence gives none.
remind:
  Reminder: [remind me, remind us, send me a reminder, give me a reminder, don't let me forget]
  Wake up: [wake me, wake me up, wake us up, wake us, get me up, make sure i am up, make sure i'm up]
alarm:
  Alarm: [alarm, alarms, alarm clock, alarm set, alarm to go off, alarm to ring, alarm to be set, new alarm]
  Wake up: [wake up alarm, wake-up alarm, wakeup alarm, wake up call, wake-up call, wake up, get up, be woken up, be woken,
    be awakened, be up]
  Reminder: [reminder, reminder set, new reminder, remind, be reminded, notification, alert]
  Time is up: [timer]
notify:
  Notification: [notify me, alert me, warn me, let me know, message me, send me a message, send me a notification,
    send me an alert, ping me]
notifies: [notify] # before a channel's name
tell: [tell me] # a notification before a lead or a condition, and otherwise a question
agent: [ask the agent to, "ask the agent:", ask agent to, "ask agent:"]
alarm_verb: [create, add, sound, ring, book, prepare, arrange]
lead: [to, that, about, of, for, ":", saying, that says, to say, called, named, labelled, labeled, with the text]
purpose: {heat: [heat, warm], cool: [cool, chill]}
courtesy: [please, pls, plz, kindly, thanks, thank you, thank you very much, thanks a lot, would you be so kind as to, can you, could you, would you, will you, can i, could i, may i,
  can we, could we, would you mind, do you mind, i want, i need, i would like, i'd like, id like, i want you to,
  i need you to, i would like you to, i'd like you to, i want to, i need to, i would like to, i'd like to, i wanna,
  i have to, we need, we want, we need to, let's, lets, let us, for me, for us, just, go ahead and, hey, hi, hello, ok,
  okay, alexa, siri, google, olly, assistant, gateway, can you do it, can you do that, could you do that, also, too,
  if you can, if you could, if possible, if you don't mind, if you would, is it possible to, are you able to, be sure to,
  make sure to, make sure you, remember to, don't forget to, time to, it's time to, it is time to, you can, again,
  time to sleep, time for bed, good night, goodnight, good morning, good evening, to save energy, to save power, help me,
  i prefer, i would prefer, i'd prefer, i would love, i'd love, as well, currently, at the moment]
# Words that would change the meaning if they were skipped.
hazard: [hold on, move on, go on, plus, never, dont, don't, do not, without, nor, neither, none, nothing, other, others, another, some, few, several, most, many, only,
  rest, remaining, same, different, second, last, instead, maybe, perhaps, almost, nearly, bit, little, slightly, lot,
  much, very, than, cancel, delete, remove, skip, avoid, prevent, pause, ignore, why, who, which, where, whether, how,
  was, were, did, does, should, would, could, might, will, unused, idle, random, bright, dark, soft, one's, non, wrong,
  whichever, whatever, double, triple, partially, partly, cannot, cant, wont, off-peak, peak]
idle: [do nothing, leave it, leave it alone, leave it as it is, keep it as it is]

# ---- Triggers and days off
when: [when, whenever, as soon as, every time, each time, any time]
until: [until, till, stopping when, ending when]
change: # as `state`, but only ever a condition
  on: [turns on, switches on, comes on, goes on, starts]
  off: [turns off, switches off, goes off, shuts off, stops]
  open: [opens]
  close: [closes, shuts]
  lock: [locks itself]
  unlock: [unlocks]
  occupied: [detects motion, detects movement, detects presence, sees motion]
presence:
  online: [online, back online, reachable, reconnects, comes online, comes back, comes back online]
  offline: [offline, unreachable, unavailable, disconnected, disconnects, drops out]
stays: [stays, stay, remains, remain, has been, have been, has stayed, it's been, is left, are left]
becomes: [becomes, become, goes, gets, turns, changes to, switches to]
reports: [reports, signals, sends, raises, emits, fires]
event_word: [event, alert, alarm, warning]
via: [on, via, by, through]
channel_word: [channel]
colon: [":"]
sun_event:
  sunrise: [sunrise, sun-up, sunup, the sun rises, the sun comes up]
  sunset: [sunset, sundown, the sun sets, the sun goes down]
glob: {"*.csv": [csv], "*.json": [json], "*.pdf": [pdf], "*.txt": [txt], "*.xml": [xml], "*.png": [png], "*.jpg": [jpg]}
file_change:
  created: [created, added, appears, arrives, lands, dropped]
  modified: [modified, changed, changes, updated]
  deleted: [deleted, removed, disappears]
# English names that the holiday calendars lack, as "country region".
holiday_area:
  DE BY: [bavaria]
  DE HE: [hesse]
  DE NI: [lower saxony]
  DE NW: [north rhine-westphalia, nrw]
  DE RP: [rhineland-palatinate]
  DE SN: [saxony]
  DE ST: [saxony-anhalt]
  DE TH: [thuringia]
  DE BE: [berlin]
  DE HH: [hamburg]
  GB ENG: [england]
  GB SCT: [scotland]
  GB WLS: [wales]
  GB NIR: [northern ireland]
