-- Fills a template with fields, conditions and loops from untyped customer records, to write one letter for each.
local LETTERS = 150000
local NAMES = { "Ada", "Bo", "Cyrus", "Dinah", "Emeka", "Freya" }
local GOODS = { "lamp", "kettle", "notebook", "umbrella", "chair" }
local TEMPLATE = "Dear [name],\n[?member]Thank you for being a member.\n[/]Order [number] holds:\n"
  .. "[*items]  [count] x [title] at [price][?gift] (wrapped for [name])[/]\n[/]It goes to [street], [town].\n"

local seed = 97
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function parse(source, at)
  local parts = {}
  while at <= #source do
    local open = source:find("[", at, true) or #source + 1
    if open > at then
      parts[#parts + 1] = { kind = "text", text = source:sub(at, open - 1) }
      at = open
    else
      local close = source:find("]", open, true)
      local tag = source:sub(open + 1, close - 1)
      local mark = tag:sub(1, 1)
      at = close + 1
      if mark == "/" then
        break
      elseif mark == "?" or mark == "*" then
        local body
        body, at = parse(source, at)
        parts[#parts + 1] = { kind = mark == "?" and "when" or "each", key = tag:sub(2), body = body }
      else
        parts[#parts + 1] = { kind = "field", key = tag }
      end
    end
  end
  return parts, at
end

local function look_up(scopes, key)
  for i = #scopes, 1, -1 do
    local value = scopes[i][key]
    if value ~= nil then return value end
  end
  return nil
end

local function render(parts, scopes, out)
  for _, part in ipairs(parts) do
    local kind = part.kind
    if kind == "text" then
      out[#out + 1] = part.text
    elseif kind == "field" then
      out[#out + 1] = tostring(look_up(scopes, part.key))
    elseif kind == "when" then
      if look_up(scopes, part.key) then render(part.body, scopes, out) end
    else
      for _, item in ipairs(look_up(scopes, part.key)) do
        scopes[#scopes + 1] = item
        render(part.body, scopes, out)
        scopes[#scopes] = nil
      end
    end
  end
end

local function make_customer(number)
  local items = {}
  for i = 1, 1 + roll(5) do
    local item = { title = GOODS[roll(5) + 1], count = 1 + roll(12), price = 5 + roll(200) }
    if roll(4) == 0 then item.gift = true end
    items[i] = item
  end
  return {
    name = NAMES[roll(6) + 1],
    number = number,
    member = roll(2) == 0,
    items = items,
    street = 1 + roll(300) .. " Mill Lane",
  }
end

local letter = parse(TEMPLATE, 1)
local shop = { town = "Ambridge" }
local checksum = 0
for number = 0, LETTERS - 1 do
  local out = {}
  render(letter, { shop, make_customer(number) }, out)
  local text = table.concat(out)
  checksum = (checksum * 31 + #text + text:byte(math.floor(#text / 2) + 1)) % 1000000007
end
print(string.format("%d", checksum))
