-- Runs the lifts of an office tower, each as a coroutine, and sums how long the riders' trips took.
local seed = 23
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local FLOORS, CAPACITY = 30, 8
local waiting = {}
for floor = 0, FLOORS - 1 do waiting[floor] = {} end
local now, checksum = 0, 0

local function nearest_call(floor)
  for distance = 0, FLOORS - 1 do
    if floor + distance < FLOORS and #waiting[floor + distance] > 0 then return floor + distance end
    if floor - distance >= 0 and #waiting[floor - distance] > 0 then return floor - distance end
  end
  return nil
end

local function pause(ticks)
  for _ = 1, ticks do coroutine.yield() end
end

local function lift(floor)
  local riders = {}
  while true do
    local moved = 0
    for i = #riders, 1, -1 do
      if riders[i].target == floor then
        checksum = (checksum * 31 + now - table.remove(riders, i).since) % 1000000007
        moved = moved + 1
      end
    end
    while #riders < CAPACITY and #waiting[floor] > 0 do
      riders[#riders + 1] = table.remove(waiting[floor], 1)
      moved = moved + 1
    end
    if moved > 0 then pause(2 + moved) end

    local goal = #riders > 0 and riders[1].target or nearest_call(floor) or floor
    if goal == floor then
      coroutine.yield()
    else
      pause(2)
      floor = floor + (goal > floor and 1 or -1)
    end
  end
end

local lifts = {}
for i = 0, 7 do lifts[i + 1] = coroutine.wrap(function() lift(i * 4) end) end
while now < 720000 do
  local is_rush = now % 5000 < 1000
  if roll(100) < (is_rush and 45 or 20) then
    local start = is_rush and roll(2) == 0 and 0 or roll(FLOORS)
    local target = (start + 1 + roll(FLOORS - 1)) % FLOORS
    if #waiting[start] < 20 then table.insert(waiting[start], {target = target, since = now}) end
  end
  for _, car in ipairs(lifts) do car() end
  now = now + 1
end
print(checksum)
