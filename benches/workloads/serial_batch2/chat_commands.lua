-- Runs the chat commands of a game server through a table of handlers, and replies to bad ones with their errors.
local MESSAGES = 600000
local PLAYERS = 200
local ITEMS = { "sword", "shield", "potion", "arrow", "bread", "unicorn" }
local format = string.format

local seed = 19
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local prices = { sword = 30, shield = 25, potion = 8, arrow = 1, bread = 2 }
local players = {}

local function player_named(name) return players[name] or error("nobody is called " .. name, 0) end

local function price_of(item) return prices[item] or error("no " .. item .. " is sold here", 0) end

local function charge(player, amount)
  if player.gold < amount then error(format("you need %d more gold", amount - player.gold), 0) end
  player.gold = player.gold - amount
end

local commands = {}
commands["/buy"] = function(player, words)
  local count, item = tonumber(words[2]), words[3]
  charge(player, count * price_of(item))
  player.items[item] = (player.items[item] or 0) + count
  return format("%s buys %d %s", player.name, count, item)
end
commands["/sell"] = function(player, words)
  local item = words[2]
  local earned = (player.items[item] or 0) * price_of(item)
  player.items[item] = nil
  player.gold = player.gold + earned
  return format("%s earns %d gold", player.name, earned)
end
commands["/pay"] = function(player, words)
  local other, amount = player_named(words[2]), tonumber(words[3])
  charge(player, amount)
  other.gold = other.gold + amount
  return player.name .. " pays " .. other.name
end
commands["/bag"] = function(player)
  local names = {}
  for item in pairs(player.items) do names[#names + 1] = item end
  table.sort(names)
  for i, item in ipairs(names) do names[i] = format("%s x%d", item, player.items[item]) end
  return table.concat(names, ", ")
end

local function run(sender, words)
  local command = commands[words[1]] or error("unknown command " .. words[1], 0)
  return command(player_named(sender), words)
end

local function reply(sender, message)
  if message:sub(1, 1) ~= "/" then return "<" .. sender .. "> " .. message end
  local words = {}
  for word in message:lower():gmatch("%S+") do words[#words + 1] = word end
  local ok, text = pcall(run, sender, words)
  return ok and text or "error: " .. text
end

local function make_message()
  local kind = roll(40)
  if kind < 12 then return format("/buy %d %s", 1 + roll(5), ITEMS[roll(6) + 1]) end
  if kind < 22 then return "/Sell " .. ITEMS[roll(5) + 1] end
  if kind < 28 then return format("/pay Player%d  %d", roll(PLAYERS + 10), roll(20)) end
  if kind < 32 then return "/bag" end
  if kind < 33 then return "/dance" end
  return "anyone selling a " .. ITEMS[roll(6) + 1] .. "?"
end

for i = 0, PLAYERS - 1 do players["player" .. i] = { name = "player" .. i, gold = 500, items = {} } end
local checksum = 0
for _ = 1, MESSAGES do
  local sender = "player" .. roll(PLAYERS)
  checksum = (checksum * 31 + #reply(sender, make_message())) % 1000000007
end
print(format("%d", checksum))
