-- Plays turn-based battles between two parties, with roles, turn order and status effects, to test their balance.
local BATTLES = 8000
local floor = math.floor

local seed = 23
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function filter(list, keep)
  local kept = {}
  for i = 1, #list do
    if keep(list[i]) then kept[#kept + 1] = list[i] end
  end
  return kept
end

local ROLES = { "knight", "rogue", "mage", "healer" }

local Fighter = {}
Fighter.__index = Fighter

function Fighter.new(id, team, role, health, power, speed)
  local fighter = { id = id, team = team, role = role, health = health, power = power, speed = speed, effects = {} }
  return setmetatable(fighter, Fighter)
end

function Fighter:has(status)
  for _, effect in ipairs(self.effects) do
    if effect.status == status then return true end
  end
  return false
end

function Fighter:hurt(damage)
  self.health = self.health - (self:has("shielded") and floor(damage / 2) or damage)
end

function Fighter:end_turn()
  local effects = self.effects
  for i = #effects, 1, -1 do
    local effect = effects[i]
    if effect.status == "poisoned" then self.health = self.health - 3 end
    effect.turns = effect.turns - 1
    if effect.turns == 0 then table.remove(effects, i) end
  end
end

local function weakest(fighters)
  local found = fighters[1]
  for _, fighter in ipairs(fighters) do
    if fighter.health < found.health then found = fighter end
  end
  return found
end

local function living(fighters, team)
  local found = {}
  for _, fighter in ipairs(fighters) do
    if fighter.team == team and fighter.health > 0 then found[#found + 1] = fighter end
  end
  return found
end

local function act(actor, fighters)
  local foes = living(fighters, 1 - actor.team)
  if #foes == 0 then return end
  local role = actor.role
  if role == "knight" then
    local target = foes[roll(#foes) + 1]
    target:hurt(actor.power + roll(6))
    if roll(4) == 0 then table.insert(target.effects, { status = "stunned", turns = 1 }) end
  elseif role == "rogue" then
    local victim = weakest(foes)
    victim:hurt(actor.power)
    table.insert(victim.effects, { status = "poisoned", turns = 3 })
  elseif role == "mage" then
    for _, foe in ipairs(foes) do foe:hurt(floor(actor.power / 3) + roll(3)) end
  else
    local patient = weakest(living(fighters, actor.team))
    patient.health = patient.health + floor(actor.power / 2)
    table.insert(patient.effects, { status = "shielded", turns = 2 })
  end
end

local function has_team(fighters, team)
  for _, fighter in ipairs(fighters) do
    if fighter.team == team then return true end
  end
  return false
end

local function is_alive(fighter) return fighter.health > 0 end

local function goes_first(a, b)
  if a.speed ~= b.speed then return a.speed > b.speed end
  return a.id < b.id
end

local function battle()
  local fighters = {}
  for id = 0, 9 do
    fighters[id + 1] = Fighter.new(id, id % 2, ROLES[roll(4) + 1], 60 + roll(40), 8 + roll(8), roll(20))
  end
  table.sort(fighters, goes_first)
  local rounds = 0
  while rounds < 40 and has_team(fighters, 0) and has_team(fighters, 1) do
    for _, fighter in ipairs(fighters) do
      if fighter.health > 0 then
        if not fighter:has("stunned") then act(fighter, fighters) end
        fighter:end_turn()
      end
    end
    fighters = filter(fighters, is_alive)
    rounds = rounds + 1
  end
  local score = rounds
  for _, fighter in ipairs(fighters) do score = score + fighter.health * (fighter.id + 1) end
  return score
end

local checksum = 0
for _ = 1, BATTLES do checksum = (checksum * 31 + battle()) % 1000000007 end
print(string.format("%d", checksum))
