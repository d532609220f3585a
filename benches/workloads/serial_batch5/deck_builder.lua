-- Plays many solo games of a deck-building card game, whose cards carry their effects as closures.
local seed = 97
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local function treasure(name, cost, coins)
  return {name = name, cost = cost, points = 0, effect = function(turn) turn.coins = turn.coins + coins end}
end
local function land(name, cost, points) return {name = name, cost = cost, points = points} end
local function action(name, cost, effect)
  return {name = name, cost = cost, points = 0, is_action = true, effect = effect}
end

local cards = {
  treasure("penny", 0, 1), land("hut", 2, 1), treasure("shilling", 3, 2), treasure("crown", 6, 3),
  land("manor", 5, 3), land("castle", 8, 6),
  action("hamlet", 3, function(turn) turn.draws, turn.actions = turn.draws + 1, turn.actions + 2 end),
  action("forge", 4, function(turn) turn.draws = turn.draws + 3 end),
  action("bazaar", 5, function(turn)
    turn.draws, turn.actions, turn.coins, turn.buys = turn.draws + 1, turn.actions + 1, turn.coins + 1, turn.buys + 1
  end),
  action("lender", 4, function(turn) turn.coins = turn.coins + math.floor(turn.coins / 2) + 1 end),
}

local function draw(player)
  if #player.deck == 0 then
    player.deck, player.discards = player.discards, player.deck
    local deck = player.deck
    for i = #deck, 2, -1 do
      local j = roll(i) + 1
      deck[i], deck[j] = deck[j], deck[i]
    end
  end
  return table.remove(player.deck)
end

local function dearer(a, b)
  if a.cost ~= b.cost then return a.cost > b.cost end
  return a.name < b.name
end

local function play_game()
  local supply = {}
  for _, card in ipairs(cards) do supply[card.name] = 8 end
  local player = {deck = {}, discards = {}}
  for i = 1, 10 do player.discards[i] = cards[i <= 7 and 1 or 2] end
  local points, turns = 0, 0
  while supply.castle > 4 and turns < 40 do
    turns = turns + 1
    local turn, played = {coins = 0, actions = 1, buys = 1, draws = 5}, {}
    while turn.draws > 0 do
      turn.draws = turn.draws - 1
      local card = draw(player)
      if not card then break end
      played[#played + 1] = card
      if not card.is_action or turn.actions > 0 then
        if card.is_action then turn.actions = turn.actions - 1 end
        if card.effect then card.effect(turn) end
      end
    end
    for _ = 1, turn.buys do
      local offers = {}
      for _, card in ipairs(cards) do
        if card.cost > 2 and card.cost <= turn.coins and supply[card.name] > 0 then offers[#offers + 1] = card end
      end
      if #offers == 0 then break end
      table.sort(offers, dearer)
      local bought = offers[roll(math.min(#offers, 2)) + 1]
      supply[bought.name] = supply[bought.name] - 1
      turn.coins = turn.coins - bought.cost
      points = points + bought.points
      played[#played + 1] = bought
    end
    local discards = player.discards
    for _, card in ipairs(played) do discards[#discards + 1] = card end
  end
  return points * 100 + turns
end

local checksum = 0
for _ = 1, 8000 do checksum = (checksum * 31 + play_game()) % 1000000007 end
print(checksum)
