-- Lights a pillared hall from the torches of wandering explorers, by recursive shadowcasting in eight octants.
local seed = 2024
local function below(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local SIZE, RADIUS = 96, 10
local OCTANTS = {
  { 1, 0, 0, 1 }, { 0, 1, 1, 0 }, { 0, -1, 1, 0 }, { -1, 0, 0, 1 },
  { -1, 0, 0, -1 }, { 0, -1, -1, 0 }, { 0, 1, -1, 0 }, { 1, 0, 0, -1 },
}

local is_wall, light = {}, {}
for y = 0, SIZE - 1 do
  for x = 0, SIZE - 1 do
    is_wall[y * SIZE + x] = below(100) < 9 or math.min(x, y) < RADIUS or math.max(x, y) >= SIZE - RADIUS
  end
end

local function shine(torch, octant, first_row, high, low)
  local xx, xy, yx, yy = octant[1], octant[2], octant[3], octant[4]
  for row = first_row, RADIUS do
    if high < low then break end
    local is_blocked, next_high = false, high
    for column = row, 0, -1 do
      local left, right = (column + 0.5) / (row - 0.5), (column - 0.5) / (row + 0.5)
      if right <= high then
        if left < low then break end
        local cell = (torch.y + column * yx + row * yy) * SIZE + torch.x + column * xx + row * xy
        local squared = column * column + row * row
        if squared <= RADIUS * RADIUS then light[cell] = light[cell] + torch.power / (1 + squared) end
        if is_wall[cell] then
          if not is_blocked then shine(torch, octant, row + 1, high, left) end
          is_blocked, next_high = true, right
        elseif is_blocked then
          is_blocked, high = false, next_high
        end
      end
    end
    if is_blocked then break end
  end
end

local torches, lit = {}, 0
for i = 1, 30 do torches[i] = { x = 20 + below(56), y = 20 + below(56), power = 4 + below(8) } end
for _ = 1, 2500 do
  for cell = 0, SIZE * SIZE - 1 do light[cell] = 0 end
  for _, torch in ipairs(torches) do
    local x = torch.x + below(3) - 1
    local y = torch.y + below(3) - 1
    if not is_wall[y * SIZE + x] then torch.x, torch.y = x, y end
    for _, octant in ipairs(OCTANTS) do shine(torch, octant, 1, 1, 0) end
  end
  for cell = 0, SIZE * SIZE - 1 do
    if light[cell] > 0.33 then lit = lit + 1 end
  end
end
print(lit)
