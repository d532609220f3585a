-- Rebuilds a quadtree of drifting pickups in each frame, and lets magnets collect those in their reach.
local seed = 71
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local SIZE = 1024
local abs = math.abs

local Node = {}
Node.__index = Node

function Node.new(x, y, half)
  return setmetatable({x = x, y = y, half = half, items = {}}, Node)
end

function Node:insert(item)
  local x, y = self.x, self.y
  if self.children then
    self.children[(item.x < x and 1 or 2) + (item.y < y and 0 or 2)]:insert(item)
    return
  end
  local items = self.items
  items[#items + 1] = item
  if #items > 6 and self.half > 2 then
    local q = self.half / 2
    self.children = {Node.new(x - q, y - q, q), Node.new(x + q, y - q, q),
                     Node.new(x - q, y + q, q), Node.new(x + q, y + q, q)}
    for _, held in ipairs(items) do self:insert(held) end
    self.items = nil
  end
end

function Node:each_near(cx, cy, radius, visit)
  if abs(cx - self.x) > self.half + radius or abs(cy - self.y) > self.half + radius then return end
  if self.children then
    for _, child in ipairs(self.children) do child:each_near(cx, cy, radius, visit) end
  else
    for _, item in ipairs(self.items) do
      local dx, dy = item.x - cx, item.y - cy
      if dx * dx + dy * dy <= radius * radius then visit(item) end
    end
  end
end

local pickups = {}
for i = 1, 2000 do
  pickups[i] = {x = roll(1024), y = roll(1024), dx = (roll(65) - 32) / 16, dy = (roll(65) - 32) / 16, worth = 1}
end
local checksum = 0
for _ = 1, 380 do
  local root = Node.new(SIZE / 2, SIZE / 2, SIZE / 2)
  for _, pickup in ipairs(pickups) do
    if pickup.x + pickup.dx < 0 or pickup.x + pickup.dx >= SIZE then pickup.dx = -pickup.dx end
    if pickup.y + pickup.dy < 0 or pickup.y + pickup.dy >= SIZE then pickup.dy = -pickup.dy end
    pickup.x = pickup.x + pickup.dx
    pickup.y = pickup.y + pickup.dy
    pickup.worth = pickup.worth + 1
    root:insert(pickup)
  end
  for _ = 1, 300 do
    local haul = 0
    root:each_near(roll(1024), roll(1024), 16 + roll(32), function(pickup)
      haul = haul + pickup.worth
      pickup.worth = 0
    end)
    checksum = (checksum * 31 + haul) % 1000000007
  end
end
print(checksum)
