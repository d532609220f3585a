-- Minifies generated shader code: a coroutine yields its tokens, and the names in it are replaced by short ones.
local seed = 113
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local NAMES = {"albedo", "normal", "light_dir", "roughness", "fog", "shadow_bias", "uv", "tint"}
local OPERATORS = {" + ", " - ", " * ", " / "}
local RESERVED = {float = true, ["if"] = true, ["return"] = true, max = true}

local function make_name() return NAMES[roll(8) + 1] .. roll(12) end

local function make_expression(depth)
  if depth == 0 then return roll(3) == 0 and tostring(roll(256)) or make_name() end
  if roll(4) == 0 then return "max(" .. make_expression(depth - 1) .. ", " .. make_expression(0) .. ")" end
  return make_expression(depth - 1) .. OPERATORS[roll(4) + 1] .. make_expression(0)
end

local function make_source(lines)
  local out = {}
  for i = 1, lines do
    local kind = roll(5)
    if kind == 0 then
      out[i] = "    # adjust " .. make_name() .. " before use\n"
    elseif kind == 1 then
      out[i] = "    if (" .. make_name() .. " < 1) { return " .. make_expression(1) .. "; }\n"
    else
      out[i] = "    float " .. make_name() .. " = " .. make_expression(1 + roll(3)) .. ";\n"
    end
  end
  return table.concat(out)
end

local function is_alpha(c) return c >= 97 and c <= 122 or c >= 65 and c <= 90 end
local function is_digit(c) return c >= 48 and c <= 57 end
local function is_space(c) return c == 32 or c >= 9 and c <= 13 end
local HASH = string.byte("#")

local function tokens(source)
  return coroutine.wrap(function()
    local at = 1
    while at <= #source do
      local c = source:byte(at)
      if c == HASH then
        at = source:find("\n", at, true)
      elseif is_alpha(c) then
        local text = source:match("^[%w_]+", at)
        at = at + #text
        coroutine.yield("word", text)
      elseif is_digit(c) then
        local text = source:match("^%d+", at)
        at = at + #text
        coroutine.yield("number", tonumber(text))
      else
        at = at + 1
        if not is_space(c) then coroutine.yield("symbol", string.char(c)) end
      end
    end
  end)
end

local function short_name(number)
  local letter = string.char(97 + number % 26)
  return number < 26 and letter or short_name(math.floor(number / 26) - 1) .. letter
end

local function minify(source)
  local renamed, count, out, needs_space = {}, 0, {}, false
  for kind, value in tokens(source) do
    local is_symbol = kind == "symbol"
    if needs_space and not is_symbol then out[#out + 1] = " " end
    needs_space = not is_symbol
    if kind == "word" and not RESERVED[value] then
      if not renamed[value] then
        renamed[value] = short_name(count)
        count = count + 1
      end
      value = renamed[value]
    end
    out[#out + 1] = value
  end
  return table.concat(out)
end

local checksum = 0
for _ = 1, 1000 do
  local text = minify(make_source(100 + roll(200)))
  for i = 1, #text do checksum = (checksum * 31 + text:byte(i)) % 1000000007 end
end
print(checksum)
