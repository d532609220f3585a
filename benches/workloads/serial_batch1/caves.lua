-- Generates cave levels: scatters rock, smooths it with a cellular automaton, and fills in the small pockets.
local LEVELS = 300
local WIDTH, HEIGHT = 80, 50
local ROCK, FLOOR, VISITED = 0, 1, 2

local seed = 37
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local Cave = {}
Cave.__index = Cave

function Cave.new()
  local tiles = {}
  for y = 1, HEIGHT do
    local row = {}
    for x = 1, WIDTH do
      local is_edge = x == 1 or y == 1 or x == WIDTH or y == HEIGHT
      row[x] = (is_edge or roll(100) < 48) and ROCK or FLOOR
    end
    tiles[y] = row
  end
  return setmetatable({ tiles = tiles }, Cave)
end

function Cave:rocks_around(x, y)
  local rocks = 0
  for dy = -1, 1 do
    local row = self.tiles[y + dy]
    for dx = -1, 1 do
      if row[x + dx] == ROCK then rocks = rocks + 1 end
    end
  end
  return rocks
end

function Cave:smooth()
  local tiles = { self.tiles[1] }
  for y = 2, HEIGHT - 1 do
    local row = { ROCK }
    for x = 2, WIDTH - 1 do row[x] = self:rocks_around(x, y) >= 5 and ROCK or FLOOR end
    row[WIDTH] = ROCK
    tiles[y] = row
  end
  tiles[HEIGHT] = self.tiles[HEIGHT]
  self.tiles = tiles
end

function Cave:flood(start_x, start_y)
  local tiles, room, waiting = self.tiles, {}, { { start_x, start_y } }
  while #waiting > 0 do
    local cell = table.remove(waiting)
    local x, y = cell[1], cell[2]
    if tiles[y][x] == FLOOR then
      tiles[y][x] = VISITED
      room[#room + 1] = cell
      local n = #waiting
      waiting[n + 1] = { x + 1, y }
      waiting[n + 2] = { x - 1, y }
      waiting[n + 3] = { x, y + 1 }
      waiting[n + 4] = { x, y - 1 }
    end
  end
  return room
end

local checksum = 0
for _ = 1, LEVELS do
  local cave = Cave.new()
  for _ = 1, 4 do cave:smooth() end
  for y = 1, HEIGHT do
    for x = 1, WIDTH do
      if cave.tiles[y][x] == FLOOR then
        local room = cave:flood(x, y)
        if #room < 20 then
          for _, cell in ipairs(room) do cave.tiles[cell[2]][cell[1]] = ROCK end
        else
          local chest = room[roll(#room) + 1]
          checksum = (checksum * 31 + #room + cave:rocks_around(chest[1], chest[2])) % 1000000007
        end
      end
    end
  end
end
print(string.format("%d", checksum))
