-- Keeps the health bars and labels of a raid's display up to date through observable values and their listeners.
local seed = 2024
local function below(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local Signal = {}
Signal.__index = Signal
function Signal.new(value) return setmetatable({ value = value, listeners = {} }, Signal) end
function Signal:listen(listener) self.listeners[#self.listeners + 1] = listener end
function Signal:set(value)
  if value == self.value then return end
  self.value = value
  for _, listener in ipairs(self.listeners) do listener(value) end
end

local function combine(a, b, rule)
  local result = Signal.new(rule(a.value, b.value))
  a:listen(function(value) result:set(rule(value, b.value)) end)
  b:listen(function(value) result:set(rule(a.value, value)) end)
  return result
end

local warnings, redraws = 0, 0
local limit, raid_total = Signal.new(500), Signal.new(0)

local function make_panel(name)
  local panel = { health = Signal.new(500), shield = Signal.new(0), label = "", bar = 0 }
  local effective = combine(panel.health, panel.shield, function(health, shield) return health + shield end)
  local percent = combine(effective, limit, function(points, most)
    return math.min(100, math.floor(points * 100 / most))
  end)
  local counted = 0
  effective:listen(function(points)
    raid_total:set(raid_total.value + points - counted)
    counted = points
  end)
  percent:listen(function(share)
    panel.bar = math.floor(share * 64 / 100)
    panel.label = name .. " " .. share .. "%"
    redraws = redraws + 1
  end)
  local was_low = false
  percent:listen(function(share)
    if share < 25 and not was_low then warnings = warnings + 1 end
    was_low = share < 25
  end)
  return panel
end

local panels = {}
for i = 0, 39 do panels[i + 1] = make_panel("Raider " .. i) end
local mood = combine(raid_total, limit, function(total, most) return math.floor(total / most) end)
local music_changes = 0
mood:listen(function() music_changes = music_changes + 1 end)

local drawn = 0
for frame = 0, 100000 - 1 do
  for _ = 1, 20 do
    local panel = panels[below(40) + 1]
    if below(4) == 0 then
      panel.shield:set(below(80))
    else
      panel.health:set(math.max(0, math.min(panel.health.value + below(121) - 60, limit.value)))
    end
  end
  if frame % 50 == 0 then limit:set(450 + below(100)) end
  for _, panel in ipairs(panels) do drawn = drawn + panel.bar + #panel.label end
end
print(string.format("%d %d %d %d", redraws, warnings, music_changes, drawn))
