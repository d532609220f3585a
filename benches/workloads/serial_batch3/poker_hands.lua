-- Shuffles and deals rounds of five-card poker, ranks each hand, and counts the wins by seat and by kind of hand.
local ROUNDS = 50000
local SEATS = 6
local HIGH_CARD, PAIR, TWO_PAIRS, THREE, STRAIGHT, FLUSH, FULL_HOUSE, FOUR, STRAIGHT_FLUSH = 1, 2, 3, 4, 5, 6, 7, 8, 9

local seed = 79
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function is_lower(a, b)
  if a.kind ~= b.kind then return a.kind < b.kind end
  for i, rank in ipairs(a.ranks) do
    if rank ~= b.ranks[i] then return rank < b.ranks[i] end
  end
  return false
end

local function shuffle(deck)
  for i = #deck, 2, -1 do
    local j = roll(i) + 1
    deck[i], deck[j] = deck[j], deck[i]
  end
end

local function score(hand)
  local counts, ranks = {}, {}
  for _, card in ipairs(hand) do
    local count = counts[card.rank]
    if not count then ranks[#ranks + 1] = card.rank end
    counts[card.rank] = (count or 0) + 1
  end
  table.sort(ranks, function(a, b)
    if counts[a] ~= counts[b] then return counts[a] > counts[b] end
    return a > b
  end)
  local most = counts[ranks[1]]
  if #ranks == 2 then return { kind = most == 4 and FOUR or FULL_HOUSE, ranks = ranks } end
  if #ranks == 3 then return { kind = most == 3 and THREE or TWO_PAIRS, ranks = ranks } end
  if #ranks == 4 then return { kind = PAIR, ranks = ranks } end
  if ranks[1] == 14 and ranks[2] == 5 then ranks = { 5, 4, 3, 2, 1 } end
  local is_flush = true
  for i = 2, 5 do
    if hand[i].suit ~= hand[1].suit then
      is_flush = false
      break
    end
  end
  if ranks[1] - ranks[5] == 4 then return { kind = is_flush and STRAIGHT_FLUSH or STRAIGHT, ranks = ranks } end
  return { kind = is_flush and FLUSH or HIGH_CARD, ranks = ranks }
end

local unpack = table.unpack or unpack
local deck = {}
for _, suit in ipairs { "clubs", "diamonds", "hearts", "spades" } do
  for rank = 2, 14 do deck[#deck + 1] = { rank = rank, suit = suit } end
end
local seat_wins, kind_wins = {}, {}
for seat = 1, SEATS do seat_wins[seat] = 0 end
for _ = 1, ROUNDS do
  shuffle(deck)
  local scores = {}
  for seat = 1, SEATS do scores[seat] = score { unpack(deck, seat * 5 - 4, seat * 5) } end
  local winner = 1
  for seat = 2, SEATS do
    if is_lower(scores[winner], scores[seat]) then winner = seat end
  end
  seat_wins[winner] = seat_wins[winner] + 1
  local kind = scores[winner].kind
  kind_wins[kind] = (kind_wins[kind] or 0) + 1
end
local checksum = 0
for _, wins in ipairs(seat_wins) do checksum = (checksum * 31 + wins) % 1000000007 end
for kind = HIGH_CARD, STRAIGHT_FLUSH do checksum = (checksum * 31 + (kind_wins[kind] or 0)) % 1000000007 end
print(string.format("%d", checksum))
