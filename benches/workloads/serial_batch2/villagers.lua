-- Drives a village with one shared behaviour tree, whose leaves are lambdas: villagers flee, eat, sleep, chop and sell.
local TICKS = 8000
local SUCCESS, FAILURE, RUNNING = 1, 2, 3

local seed = 5
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local Leaf, Sequence, Selector = class(), class(), class()

function Leaf.new(run) return setmetatable({ run = run }, Leaf) end
function Leaf:tick(villager) return self.run(villager) end

function Sequence.new(children) return setmetatable({ children = children }, Sequence) end
function Sequence:tick(villager)
  local children = self.children
  for i = 1, #children do
    local result = children[i]:tick(villager)
    if result ~= SUCCESS then return result end
  end
  return SUCCESS
end

function Selector.new(children) return setmetatable({ children = children }, Selector) end
function Selector:tick(villager)
  local children = self.children
  for i = 1, #children do
    local result = children[i]:tick(villager)
    if result ~= FAILURE then return result end
  end
  return FAILURE
end

local function when(test)
  return Leaf.new(function(v) return test(v) and SUCCESS or FAILURE end)
end

local function act(action)
  return Leaf.new(function(v)
    action(v)
    return SUCCESS
  end)
end

local function walk_to(goal)
  return Leaf.new(function(v)
    if v.place == goal then return SUCCESS end
    v.place = v.place + (v.place < goal and 1 or -1)
    return RUNNING
  end)
end

local wolf = 0
local brain = Selector.new {
  Sequence.new {
    when(function(v) return v.place == wolf end),
    act(function(v) v.place = v.place + roll(5) - 2 end),
  },
  Sequence.new {
    when(function(v) return v.hunger > 80 and v.coins >= 3 end),
    walk_to(8),
    act(function(v) v.coins, v.hunger = v.coins - 3, roll(10) end),
  },
  Sequence.new {
    when(function(v) return v.tiredness > 60 end),
    walk_to(2),
    act(function(v) v.tiredness = 0 end),
  },
  Sequence.new {
    when(function(v) return v.wood >= 20 end),
    walk_to(10),
    act(function(v) v.coins, v.wood = v.coins + math.floor(v.wood / 4), 0 end),
  },
  Sequence.new {
    walk_to(18),
    act(function(v) v.wood, v.tiredness = v.wood + 1 + roll(3), v.tiredness + 2 end),
  },
}

local village = {}
for i = 1, 500 do village[i] = { place = roll(20), hunger = roll(80), tiredness = roll(60), wood = 0, coins = 0 } end
local walking = 0
for _ = 1, TICKS do
  wolf = roll(60)
  for _, villager in ipairs(village) do
    villager.hunger = villager.hunger + 1
    if brain:tick(villager) == RUNNING then walking = walking + 1 end
  end
end
local checksum = walking
for _, villager in ipairs(village) do checksum = (checksum * 31 + villager.coins + villager.hunger) % 1000000007 end
print(string.format("%d", checksum))
