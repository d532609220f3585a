-- Checks loosely typed monster definitions from mods against a schema, and reports each fault with its path.
local seed = 41
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local function class()
  local methods = {}
  methods.__index = methods
  return setmetatable(methods, {__call = function(_, fields) return setmetatable(fields, methods) end})
end

local Number, Text, List, Record = class(), class(), class(), class()

function Number:check(value, path, faults)
  if type(value) ~= "number" then
    faults[#faults + 1] = path .. ": expected a number"
  elseif value < self.low or value > self.high then
    faults[#faults + 1] = string.format("%s: %d is not in %d..%d", path, value, self.low, self.high)
  end
end

function Text:check(value, path, faults)
  if type(value) ~= "string" then
    faults[#faults + 1] = path .. ": expected text"
  elseif #value > self.longest then
    faults[#faults + 1] = path .. ": '" .. value .. "' is too long"
  end
end

function List:check(value, path, faults)
  if type(value) ~= "table" then
    faults[#faults + 1] = path .. ": expected a list"
    return
  end
  for i, item in ipairs(value) do self.item:check(item, path .. "[" .. (i - 1) .. "]", faults) end
end

function Record:check(value, path, faults)
  if type(value) ~= "table" then
    faults[#faults + 1] = path .. ": expected a record"
    return
  end
  for name, rule in pairs(self.fields) do
    if value[name] ~= nil then
      rule:check(value[name], path .. "." .. name, faults)
    else
      faults[#faults + 1] = path .. ": " .. name .. " is missing"
    end
  end
end

local WORDS = {"bite", "claw", "fireball", "slam", "venomous_spit", "howl", "frost"}

local function sloppy(value)
  local luck = roll(40)
  if luck == 0 then return "todo" elseif luck == 1 then return -1 elseif luck == 2 then return true end
  return value
end

local function make_monster()
  local attacks, tags = {}, {}
  for i = 1, 1 + roll(4) do
    local attack = {name = sloppy(WORDS[roll(7) + 1]), damage = sloppy(roll(110))}
    if roll(10) > 0 then attack.reach = sloppy(roll(9)) end
    attacks[i] = sloppy(attack)
  end
  for i = 1, roll(4) do tags[i] = sloppy(WORDS[roll(7) + 1]) end
  return {
    id = sloppy("mob_" .. roll(2000)), health = sloppy(roll(1000)), attacks = sloppy(attacks), tags = sloppy(tags),
  }
end

local attack = Record{fields = {
  name = Text{longest = 10}, damage = Number{low = 1, high = 100}, reach = Number{low = 0, high = 8},
}}
local schema = Record{fields = {
  id = Text{longest = 8}, health = Number{low = 10, high = 999},
  attacks = List{item = attack}, tags = List{item = Text{longest = 8}},
}}
local checksum = 0
for _ = 1, 105000 do
  local faults = {}
  schema:check(make_monster(), "monster", faults)
  table.sort(faults)
  local report = table.concat(faults, "\n")
  for i = 1, #report do checksum = (checksum * 31 + report:byte(i)) % 1000000007 end
end
print(checksum)
