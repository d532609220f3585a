-- Encodes loosely typed network messages as bencode text, decodes them again, and adds up what arrived.
local seed = 127
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local KEYS = {"id", "name", "pos", "items", "state", "owner", "hp", "tags"}
local WORDS = {"idle", "running", "iron sword", "potion", "north gate", "guild of thieves"}

local function make_value(depth)
  local kind = depth == 0 and roll(2) or roll(5)
  if kind == 0 then return roll(20000) - 1000 end
  if kind == 1 then return WORDS[roll(6) + 1] end
  local result = {}
  if kind == 2 then
    for i = 1, 1 + roll(5) do result[i] = make_value(depth - 1) end
  else
    for _ = 1, 1 + roll(5) do
      local key = KEYS[roll(8) + 1]
      result[key] = make_value(depth - 1)
    end
  end
  return result
end

local function encode(value, out)
  local kind = type(value)
  if kind == "number" then
    out[#out + 1] = "i" .. value .. "e"
  elseif kind == "string" then
    out[#out + 1] = #value .. ":" .. value
  elseif value[1] ~= nil then
    out[#out + 1] = "l"
    for _, item in ipairs(value) do encode(item, out) end
    out[#out + 1] = "e"
  else
    local keys = {}
    for key in pairs(value) do keys[#keys + 1] = key end
    table.sort(keys)
    out[#out + 1] = "d"
    for _, key in ipairs(keys) do
      encode(key, out)
      encode(value[key], out)
    end
    out[#out + 1] = "e"
  end
end

local Reader = {}
Reader.__index = Reader

function Reader:peek() return self.text:sub(self.at, self.at) end

function Reader:number(ending)
  local stop = self.text:find(ending, self.at, true)
  local result = tonumber(self.text:sub(self.at, stop - 1))
  self.at = stop + 1
  return result
end

function Reader:read()
  local mark = self:peek()
  if mark ~= "i" and mark ~= "l" and mark ~= "d" then
    local size = self:number(":")
    self.at = self.at + size
    return self.text:sub(self.at - size, self.at - 1)
  end
  self.at = self.at + 1
  if mark == "i" then return self:number("e") end
  local result = {}
  if mark == "l" then
    while self:peek() ~= "e" do result[#result + 1] = self:read() end
  else
    while self:peek() ~= "e" do
      local key = self:read()
      result[key] = self:read()
    end
  end
  self.at = self.at + 1
  return result
end

local function weigh(value)
  local kind = type(value)
  if kind == "number" then return math.abs(value) end
  if kind == "string" then return #value end
  local total = 0
  if value[1] ~= nil then
    for _, item in ipairs(value) do total = total + 1 + weigh(item) end
  else
    for key, item in pairs(value) do total = total + #key * weigh(item) end
  end
  return total
end

local checksum = 0
for _ = 1, 29000 do
  local out = {}
  encode(make_value(3), out)
  local wire = table.concat(out)
  local reader = setmetatable({text = wire, at = 1}, Reader)
  checksum = (checksum * 31 + #wire + weigh(reader:read())) % 1000000007
end
print(checksum)
