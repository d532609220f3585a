-- Bounces balls around an arena, and finds the pairs that touch with a spatial hash that is rebuilt in each frame.
local FRAMES = 1100
local ARENA, RADIUS, CELL = 400.0, 2.0, 8.0
local abs, floor, sqrt = math.abs, math.floor, math.sqrt

local seed = 29
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local Ball = {}
Ball.__index = Ball

function Ball.new(x, y, vx, vy) return setmetatable({ x = x, y = y, vx = vx, vy = vy, bumps = 0 }, Ball) end

function Ball:move(dt)
  self.x, self.y = self.x + self.vx * dt, self.y + self.vy * dt
  if self.x < 0 then self.vx = abs(self.vx) end
  if self.x > ARENA then self.vx = -abs(self.vx) end
  if self.y < 0 then self.vy = abs(self.vy) end
  if self.y > ARENA then self.vy = -abs(self.vy) end
end

local function collide(a, b)
  local dx, dy = b.x - a.x, b.y - a.y
  local squared = dx * dx + dy * dy
  if squared >= 4 * RADIUS * RADIUS or squared == 0 then return end
  local scale = 1 / sqrt(squared)
  local nx, ny = dx * scale, dy * scale
  local closing = (a.vx - b.vx) * nx + (a.vy - b.vy) * ny
  if closing <= 0 then return end
  a.vx, a.vy = a.vx - nx * closing, a.vy - ny * closing
  b.vx, b.vy = b.vx + nx * closing, b.vy + ny * closing
  a.bumps, b.bumps = a.bumps + 1, b.bumps + 1
end

local function cell_of(coordinate) return floor(coordinate / CELL) end

local function key_of(column, row) return row * 4096 + column end

local balls = {}
for i = 1, 1500 do balls[i] = Ball.new(roll(4000) / 10, roll(4000) / 10, roll(61) - 30, roll(61) - 30) end
for _ = 1, FRAMES do
  local grid = {}
  for _, ball in ipairs(balls) do
    ball:move(0.02)
    local column, row = cell_of(ball.x), cell_of(ball.y)
    for y = row - 1, row + 1 do
      for x = column - 1, column + 1 do
        local near = grid[key_of(x, y)]
        if near then
          for i = 1, #near do collide(ball, near[i]) end
        end
      end
    end
    local key = key_of(column, row)
    local cell = grid[key]
    if cell then cell[#cell + 1] = ball else grid[key] = { ball } end
  end
end
local checksum = 0
for _, ball in ipairs(balls) do checksum = (checksum * 31 + ball.bumps + cell_of(ball.x) + 10) % 1000000007 end
print(string.format("%d", checksum))
