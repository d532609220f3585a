-- Runs Swiss tournaments: sorts the standings, pairs neighbours who have not met, and updates ratings and tie-breaks.
local SEASONS = 500
local ENTRANTS, ROUNDS = 256, 9

local seed = 59
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local players = {}

local function ranks_higher(a, b)
  if a.points ~= b.points then return a.points > b.points end
  if a.tie_break ~= b.tie_break then return a.tie_break > b.tie_break end
  if a.rating ~= b.rating then return a.rating > b.rating end
  return a.name < b.name
end

local function play(a, b)
  local margin = a.skill - b.skill + roll(601) - 300
  local score = margin > 40 and 2 or margin < -40 and 0 or 1
  local expected = math.min(math.max(0.5 + (a.rating - b.rating) / 800, 0.05), 0.95)
  local change = math.floor(32 * (score / 2 - expected) + 0.5)
  a.rating, b.rating = a.rating + change, b.rating - change
  a.points, b.points = a.points + score, b.points + 2 - score
  a.met[b.id], b.met[a.id] = true, true
end

local function play_round(standings)
  local waiting = {}
  for i = #standings, 1, -1 do waiting[#waiting + 1] = standings[i] end
  while #waiting > 0 do
    local first = table.remove(waiting)
    local index = #waiting
    while index > 1 and first.met[waiting[index].id] do index = index - 1 end
    play(first, table.remove(waiting, index))
  end
  for _, player in ipairs(players) do
    local total = 0
    for id in pairs(player.met) do total = total + players[id + 1].points end
    player.tie_break = total
  end
end

for id = 0, ENTRANTS - 1 do
  local name = string.format("player_%d_%d", roll(1000), id)
  players[id + 1] = { id = id, name = name, skill = roll(500), rating = 1500, points = 0, tie_break = 0, met = {} }
end
local checksum = 0
for _ = 1, SEASONS do
  local standings = {}
  for i, player in ipairs(players) do
    player.points, player.tie_break, player.met = 0, 0, {}
    standings[i] = player
  end
  table.sort(standings, ranks_higher)
  for _ = 1, ROUNDS do
    play_round(standings)
    table.sort(standings, ranks_higher)
  end
  for i = 1, 10 do checksum = (checksum * 31 + standings[i].id + standings[i].rating) % 1000000007 end
end
print(string.format("%d", checksum))
