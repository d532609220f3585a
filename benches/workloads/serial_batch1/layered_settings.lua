-- Merges layers of nested settings over their defaults, then looks some up by dotted path and weighs the result.
local PROFILES = 20000
local SECTIONS = { "video", "audio", "input", "network" }
local KEYS = { "level", "mode", "scale", "enabled", "device", "limit" }
local CHOICES = { "low", "medium", "high", "automatic" }

local seed = 53
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function make_value()
  local kind = roll(3)
  if kind == 0 then return roll(1000) end
  if kind == 1 then return CHOICES[roll(4) + 1] end
  return roll(2) == 0
end

-- Each setting and each section is there with a chance of `percent`.
local function make_layer(depth, percent)
  local layer = {}
  for _, key in ipairs(KEYS) do
    if roll(100) < percent then layer[key] = make_value() end
  end
  if depth > 0 then
    for _, section in ipairs(SECTIONS) do
      if roll(100) < percent then layer[section] = make_layer(depth - 1, percent) end
    end
  end
  return layer
end

local function merged(base, layer)
  local result = {}
  for key, value in pairs(base) do result[key] = value end
  for key, value in pairs(layer) do
    result[key] = type(value) == "table" and base[key] and merged(base[key], value) or value
  end
  return result
end

local function look_up(settings, path)
  local found = settings
  for part in path:gmatch("[^.]+") do
    if type(found) ~= "table" then return nil end
    found = found[part]
  end
  return found
end

local function weigh(value)
  if value == nil then return 0 end
  local kind = type(value)
  if kind == "number" then return value end
  if kind == "string" then return #value end
  if kind == "boolean" then return value and 2 or 1 end
  local total = 0
  for key, inner in pairs(value) do total = total + #key + weigh(inner) end
  return total
end

local defaults = make_layer(2, 100)
local checksum = 0
for _ = 1, PROFILES do
  local settings = defaults
  for _ = 1, 3 do settings = merged(settings, make_layer(2, 40)) end
  for _ = 1, 10 do
    local path = ""
    for _ = 1, roll(4) do path = path .. SECTIONS[roll(4) + 1] .. "." end
    checksum = checksum + weigh(look_up(settings, path .. KEYS[roll(6) + 1]))
  end
  checksum = (checksum * 31 + weigh(settings)) % 1000000007
end
print(string.format("%d", checksum))
