-- Expands the recurring meetings of calendars into dates, merges them in order of time, and counts the clashes.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local month_days = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 }

local Every, Workdays, Monthly = {}, {}, {}
Every.__index, Workdays.__index, Monthly.__index = Every, Workdays, Monthly

function Every:following(day) return day + self.gap end

function Workdays:following(day) return day % 7 >= 4 and day + 7 - day % 7 or day + 1 end

function Monthly:following(day)
    local first = day - day % 365
    for _, length in ipairs(month_days) do
        if first + self.date > day then break end
        first = first + length
    end
    return first + self.date
end

local function occurrences(rule, minute, minutes, holidays)
    return coroutine.wrap(function()
        local day = rule:following(0)
        while day < 730 do
            if not holidays[day] then coroutine.yield({ start = day * 1440 + minute, minutes = minutes }) end
            day = rule:following(day)
        end
    end)
end

local function merged(left, right)
    return coroutine.wrap(function()
        local a, b = left(), right()
        while a or b do
            if a and (not b or a.start <= b.start) then
                coroutine.yield(a)
                a = left()
            else
                coroutine.yield(b)
                b = right()
            end
        end
    end)
end

local function random_rule()
    local kind = roll(4)
    if kind == 0 then return setmetatable({}, Workdays) end
    if kind == 1 then return setmetatable({ date = roll(28) }, Monthly) end
    return setmetatable({ gap = 1 + roll(14) }, Every)
end

local function calendar(depth, holidays)
    if depth == 0 then return occurrences(random_rule(), 480 + 15 * roll(36), 15 + 15 * roll(6), holidays) end
    return merged(calendar(depth - 1, holidays), calendar(depth - 1, holidays))
end

local clashes, booked = 0, 0
for _ = 1, 1000 do
    local holidays = {}
    for _ = 1, 50 do holidays[roll(730)] = true end
    local busy_until = 0
    for meeting in calendar(2 + roll(3), holidays) do
        if meeting.start < busy_until then
            clashes = clashes + 1
        else
            busy_until = meeting.start + meeting.minutes
            booked = booked + meeting.minutes
        end
    end
end
print(clashes .. " " .. booked)
