-- Grows plants from random L-system rules, turns each into turtle commands, and measures the drawing.
local seed = 53
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local RULES = {
  X = {"F[+X][-X]FX", "F-[[X]+X]+F[+FXL]-X", "F[+XL]F[-X]+X"},
  F = {"FF", "F", "F"},
}

local function grow(generations)
  local plant = "X"
  for _ = 1, generations do
    local out = {}
    for i = 1, #plant do
      local symbol = plant:sub(i, i)
      local rule = RULES[symbol]
      out[i] = rule and rule[roll(3) + 1] or symbol
    end
    plant = table.concat(out)
  end
  return plant
end

local SAVE, RESTORE = {kind = "save"}, {kind = "restore"}

local function plan(plant, sin)
  local cos = math.sqrt(1 - sin * sin)
  local commands, depth = {}, 0
  for i = 1, #plant do
    local symbol = plant:sub(i, i)
    if symbol == "F" then
      commands[#commands + 1] = {kind = "forward", length = 8 / (2 + depth)}
    elseif symbol == "+" then
      commands[#commands + 1] = {kind = "turn", cos = cos, sin = sin}
    elseif symbol == "-" then
      commands[#commands + 1] = {kind = "turn", cos = cos, sin = -sin}
    elseif symbol == "[" then
      commands[#commands + 1] = SAVE
      depth = depth + 1
    elseif symbol == "]" then
      commands[#commands + 1] = RESTORE
      depth = depth - 1
    elseif symbol == "L" then
      commands[#commands + 1] = {kind = "leaf", size = 1 + depth % 3}
    end
  end
  return commands
end

local function measure(commands)
  local turtle = {x = 0.0, y = 0.0, dx = 0.0, dy = 1.0}
  local saved, shade, top, wood = {}, {}, 0.0, 0.0
  for _, command in ipairs(commands) do
    local kind = command.kind
    if kind == "forward" then
      turtle.x = turtle.x + turtle.dx * command.length
      turtle.y = turtle.y + turtle.dy * command.length
      top = math.max(top, turtle.y)
      wood = wood + command.length
    elseif kind == "turn" then
      local cos, sin = command.cos, command.sin
      turtle.dx, turtle.dy = turtle.dx * cos - turtle.dy * sin, turtle.dx * sin + turtle.dy * cos
    elseif kind == "save" then
      saved[#saved + 1] = {x = turtle.x, y = turtle.y, dx = turtle.dx, dy = turtle.dy}
    elseif kind == "restore" then
      turtle = table.remove(saved)
    else
      local column = math.floor(turtle.x)
      shade[column] = (shade[column] or 0) + command.size
    end
  end
  local light = 0
  for _, leaves in pairs(shade) do light = light + math.min(leaves, 10) end
  return math.floor(top) + math.floor(wood) + light
end

local checksum = 0
for _ = 1, 1000 do
  local plant = grow(4 + roll(3))
  checksum = (checksum * 31 + measure(plan(plant, 0.25 + roll(30) / 100))) % 1000000007
end
print(checksum)
