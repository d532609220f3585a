-- Tracks players' quests with closures that listen for game events by topic, and leave when they are done.
local seed = 67
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local VERBS = {"kill", "gather", "visit"}
local NOUNS = {"wolf", "herb", "cave", "bandit", "ore", "tower"}

local Player = {}
Player.__index = Player

function Player.new()
  return setmetatable({gold = 0, active = 0, journal = {}, listeners = {}}, Player)
end

-- A listener returns whether it wants to hear more.
function Player:emit(topic, amount)
  local listeners = self.listeners[topic]
  if not listeners then return end
  local kept = {}
  for _, listener in ipairs(listeners) do
    if listener(amount) then kept[#kept + 1] = listener end
  end
  self.listeners[topic] = kept
end

local function random_topic() return VERBS[roll(3) + 1] .. ":" .. NOUNS[roll(6) + 1] end

local function collect(needed, done)
  local have = 0
  return function(amount)
    have = have + amount
    if have >= needed then done() end
    return have < needed
  end
end

local function feat(least, done)
  return function(amount)
    if amount >= least then done() end
    return amount < least
  end
end

local function accept_quest(player, number)
  local quest = {title = "Errand " .. number, open_goals = 1 + roll(3), reward = 10 + roll(90)}
  local function goal_done()
    quest.open_goals = quest.open_goals - 1
    if quest.open_goals > 0 then return end
    player.gold = player.gold + quest.reward
    player.active = player.active - 1
    table.insert(player.journal, quest.title .. " paid " .. quest.reward)
  end
  for _ = 1, quest.open_goals do
    local topic = random_topic()
    local listener = roll(3) == 0 and feat(3 + roll(3), goal_done) or collect(5 + roll(20), goal_done)
    player.listeners[topic] = player.listeners[topic] or {}
    table.insert(player.listeners[topic], listener)
  end
  player.active = player.active + 1
end

local players = {}
for i = 1, 50 do players[i] = Player.new() end
local checksum = 0
for step = 0, 700000 - 1 do
  local player = players[roll(#players) + 1]
  if player.active < 20 then accept_quest(player, step) end
  player:emit(random_topic(), 1 + roll(5))
  if #player.journal >= 10 then
    checksum = (checksum * 31 + #table.concat(player.journal, "; ") + player.gold) % 1000000007
    player.journal = {}
  end
end
print(checksum)
