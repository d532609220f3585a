-- Reads a makefile, orders its targets by their dependencies, and works out what each edit of a file rebuilds.
local PROJECTS = 60
local TARGETS = 1500
local FOLDERS = { "core", "render", "audio", "net", "tools" }
local max = math.max

local seed = 71
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function name_of(index) return string.format("%s/unit%d.o", FOLDERS[index % 5 + 1], index) end

local function make_rules()
  local parts = {}
  for index = TARGETS - 1, 0, -1 do
    parts[#parts + 1] = name_of(index) .. ":"
    for _ = 1, math.min(index, roll(6)) do parts[#parts + 1] = " " .. name_of(roll(index)) end
    parts[#parts + 1] = string.format(" # %d\n", 1 + roll(20))
  end
  return table.concat(parts)
end

local function parse(text)
  local targets, names = {}, {}
  for name, list, seconds in text:gmatch("([^:]*):([^#]*)#([^\n]*)\n") do
    local needs = {}
    for need in list:gmatch("%S+") do needs[#needs + 1] = need end
    targets[name] = { needs = needs, seconds = tonumber(seconds) }
    names[#names + 1] = name
  end
  return targets, names
end

local function build_order(targets, names)
  local order, seen = {}, {}
  local function visit(name)
    if seen[name] then return end
    seen[name] = true
    for _, need in ipairs(targets[name].needs) do visit(need) end
    order[#order + 1] = name
  end
  for _, name in ipairs(names) do visit(name) end
  return order
end

-- How many targets are rebuilt, and how long that takes if all that can run side by side do.
local function rebuild(targets, order, edited)
  local done_at, count, longest = {}, 0, 0
  for _, name in ipairs(order) do
    local target = targets[name]
    local start = name == edited and 0 or -1
    for _, need in ipairs(target.needs) do start = max(start, done_at[need] or -1) end
    if start >= 0 then
      done_at[name] = start + target.seconds
      count = count + 1
      longest = max(longest, start + target.seconds)
    end
  end
  return count, longest
end

local checksum = 0
for _ = 1, PROJECTS do
  local targets, names = parse(make_rules())
  local order = build_order(targets, names)
  for _ = 1, 50 do
    local count, seconds = rebuild(targets, order, name_of(roll(math.floor(TARGETS / 5))))
    checksum = (checksum * 31 + count * 1000 + seconds) % 1000000007
  end
end
print(string.format("%d", checksum))
