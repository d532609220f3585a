-- Runs a factory of drills, belts and assemblers, which hand items on to each other until they reach a depot.
local seed = 101
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local Machine = {}
function Machine:accept(item) return false end
function Machine:tick(now) end

local function machine_class()
  local class = setmetatable({}, {__index = Machine})
  class.__index = class
  return class
end

local Depot, Drill, Belt, Assembler = machine_class(), machine_class(), machine_class(), machine_class()

function Depot.new() return setmetatable({stock = {}}, Depot) end
function Depot:accept(item)
  self.stock[item] = (self.stock[item] or 0) + 1
  return true
end

function Drill.new(to, ore, period) return setmetatable({next = to, ore = ore, period = period}, Drill) end
function Drill:tick(now)
  if now % self.period == 0 then self.next:accept(self.ore) end
end

function Belt.new(to, length) return setmetatable({next = to, length = length, parcels = {}}, Belt) end
function Belt:accept(item)
  local parcels = self.parcels
  if #parcels >= self.length then return false end
  parcels[#parcels + 1] = {item = item, ticks_left = self.length}
  return true
end
function Belt:tick(now)
  local parcels = self.parcels
  for _, parcel in ipairs(parcels) do
    if parcel.ticks_left > 0 then parcel.ticks_left = parcel.ticks_left - 1 end
  end
  local first = parcels[1]
  if first and first.ticks_left == 0 and self.next:accept(first.item) then table.remove(parcels, 1) end
end

local RECIPES = {
  plate = {iron = 2, coal = 1}, wire = {copper = 1}, gear = {plate = 2},
  circuit = {wire = 3, plate = 1}, motor = {gear = 1, circuit = 1},
}

function Assembler.new(to, product)
  return setmetatable({next = to, product = product, needs = RECIPES[product], held = {}, work = 0}, Assembler)
end
function Assembler:accept(item)
  local count = self.held[item] or 0
  if count >= 2 * self.needs[item] then return false end
  self.held[item] = count + 1
  return true
end
function Assembler:tick(now)
  if self.work > 1 then
    self.work = self.work - 1
  elseif self.work == 1 then
    if self.next:accept(self.product) then self.work = 0 end
  else
    local held = self.held
    for item, count in pairs(self.needs) do
      if (held[item] or 0) < count then return end
    end
    for item, count in pairs(self.needs) do held[item] = held[item] - count end
    self.work = 4
  end
end

local machines = {}

local function build_line(item, to)
  local belt = Belt.new(to, 2 + roll(6))
  machines[#machines + 1] = belt
  if not RECIPES[item] then
    machines[#machines + 1] = Drill.new(belt, item, 2 + roll(6))
    return
  end
  local assembler = Assembler.new(belt, item)
  machines[#machines + 1] = assembler
  local inputs = {}
  for input in pairs(RECIPES[item]) do inputs[#inputs + 1] = input end
  table.sort(inputs)
  for _, input in ipairs(inputs) do build_line(input, assembler) end
end

local PRODUCTS = {"plate", "gear", "circuit", "motor"}
local depot = Depot.new()
for _ = 1, 40 do build_line(PRODUCTS[roll(4) + 1], depot) end
for now = 0, 21000 - 1 do
  for _, machine in ipairs(machines) do machine:tick(now) end
end
local checksum = 0
for _, product in ipairs(PRODUCTS) do checksum = (checksum * 10007 + (depot.stock[product] or 0)) % 1000000007 end
print(checksum)
