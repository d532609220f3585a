-- A bot plays a game of falling blocks: it tries each turn and column of a piece, and keeps the best board.
local seed = 37
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local WIDTH, HEIGHT = 10, 20
local ART = {"####", "##/##", "###/.#.", "##./.##", ".##/##.", "###/#..", "###/..#"}

local function turns_of(art)
  local cells, y = {}, 0
  for row in art:gmatch("[^/]+") do
    for x = 1, #row do
      if row:sub(x, x) == "#" then cells[#cells + 1] = {x = x - 1, y = y} end
    end
    y = y + 1
  end
  local turns = {}
  for i = 1, 4 do
    turns[i] = cells
    local top, turned = 0, {}
    for _, cell in ipairs(cells) do top = math.max(top, cell.y) end
    for j, cell in ipairs(cells) do turned[j] = {x = top - cell.y, y = cell.x} end
    cells = turned
  end
  return turns
end

local function empty_row()
  local row = {}
  for x = 1, WIDTH do row[x] = false end
  return row
end

local Board = {}
Board.__index = Board

function Board.new()
  local rows = {}
  for y = 1, HEIGHT do rows[y] = empty_row() end
  return setmetatable({rows = rows}, Board)
end

function Board:fits(piece, x, y)
  for _, cell in ipairs(piece) do
    if x + cell.x > WIDTH or y + cell.y < 1 or self.rows[y + cell.y][x + cell.x] then return false end
  end
  return true
end

function Board:paint(piece, x, y, filled)
  for _, cell in ipairs(piece) do self.rows[y + cell.y][x + cell.x] = filled end
end

function Board:rate()
  local rows, total, holes, bumps, last = self.rows, 0, 0, 0, 0
  for x = 1, WIDTH do
    local height = HEIGHT
    while height > 0 and not rows[height][x] do height = height - 1 end
    for y = 1, height do
      if not rows[y][x] then holes = holes + 1 end
    end
    if x > 1 then bumps = bumps + math.abs(height - last) end
    total = total + height
    last = height
  end
  return -0.5 * total - 0.75 * holes - 0.25 * bumps
end

local function is_full(row)
  for x = 1, WIDTH do
    if not row[x] then return false end
  end
  return true
end

function Board:clear_lines()
  local cleared = 0
  for y = HEIGHT, 1, -1 do
    if is_full(self.rows[y]) then
      table.remove(self.rows, y)
      self.rows[HEIGHT] = empty_row()
      cleared = cleared + 1
    end
  end
  return cleared
end

local pieces = {}
for i, art in ipairs(ART) do pieces[i] = turns_of(art) end
local board, checksum = Board.new(), 0
for _ = 1, 13000 do
  local best
  for _, piece in ipairs(pieces[roll(#pieces) + 1]) do
    for x = 1, WIDTH do
      local y = HEIGHT - 3
      if board:fits(piece, x, y) then
        while board:fits(piece, x, y - 1) do y = y - 1 end
        board:paint(piece, x, y, true)
        local rating = board:rate() - 0.125 * (y - 1)
        board:paint(piece, x, y, false)
        if not best or rating > best.rating then best = {piece = piece, x = x, y = y, rating = rating} end
      end
    end
  end
  if best then
    board:paint(best.piece, best.x, best.y, true)
    checksum = (checksum * 31 + best.x - 1 + (best.y - 1) * 10 + board:clear_lines() * 200) % 1000000007
  else
    board = Board.new()
  end
end
print(checksum)
