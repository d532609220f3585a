-- Runs filters that are themselves data, as in a document database, over player profiles of uneven shape.
local seed = 2024
local function below(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local TAGS = { "pvp", "trader", "healer", "builder", "scout" }

local function make_profile()
  local profile = { level = below(60), stats = { wins = below(200), gold = below(5000) }, tags = {} }
  for i = 1, below(4) do profile.tags[i] = TAGS[below(5) + 1] end
  if below(3) > 0 then profile.guild = { name = "guild" .. below(8), rank = below(5) } end
  return profile
end

local function make_filter(depth)
  local kind = below(depth > 0 and 8 or 5)
  if kind == 0 then return { op = "above", path = { "level" }, value = below(60) } end
  if kind == 1 then return { op = "above", path = { "stats", "wins" }, value = below(200) } end
  if kind == 2 then return { op = "equals", path = { "guild", "name" }, value = "guild" .. below(8) } end
  if kind == 3 then return { op = "equals", path = { "tags" }, value = TAGS[below(5) + 1] } end
  if kind == 4 then return { op = "above", path = { "guild", "rank" }, value = below(5) } end
  if kind == 5 then return { op = "not", of = make_filter(depth - 1) } end
  if kind == 6 then return { op = "all", of = { make_filter(depth - 1), make_filter(depth - 1) } } end
  return { op = "any", of = { make_filter(depth - 1), make_filter(depth - 1), make_filter(depth - 1) } }
end

local function lookup(value, path)
  for _, key in ipairs(path) do
    if type(value) ~= "table" then return nil end
    value = value[key]
  end
  return value
end

local function matches(profile, filter)
  local op = filter.op
  if op == "not" then
    return not matches(profile, filter.of)
  elseif op == "all" then
    for _, part in ipairs(filter.of) do
      if not matches(profile, part) then return false end
    end
    return true
  elseif op == "any" then
    for _, part in ipairs(filter.of) do
      if matches(profile, part) then return true end
    end
    return false
  elseif op == "above" then
    local number = lookup(profile, filter.path)
    return type(number) == "number" and number > filter.value
  end
  local found = lookup(profile, filter.path)
  if type(found) ~= "table" then return found == filter.value end
  for _, item in ipairs(found) do
    if item == filter.value then return true end
  end
  return false
end

local profiles = {}
for i = 1, 4000 do profiles[i] = make_profile() end
local hits, gold = 0, 0
for _ = 1, 2500 do
  local filter = make_filter(3)
  for _, profile in ipairs(profiles) do
    if matches(profile, filter) then
      hits = hits + 1
      gold = gold + profile.stats.gold
    end
  end
end
print(string.format("%d %d", hits, gold))
