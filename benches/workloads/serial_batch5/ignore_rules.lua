-- Compiles the globs of an ignore file, and sums by folder the sizes of the project's files that are kept.
local seed = 83
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local FOLDERS = {"src", "art", "build", "cache", "levels", "sound", "docs", "tools"}
local STEMS = {"hero", "test_map", "boss", "menu", "tile", "intro"}
local ENDINGS = {"png", "lua", "tmp", "ogg", "bak", "json", "o"}
local IGNORE_FILE = "**.tmp **.bak build/** !build/*/*.json **/cache/*.o art/**/tile[0-4]*.png "
  .. "**/test_*.lua !tools/**.lua sound/*/intro?.ogg docs/*[5-9].* !**/boss1?.*"
local SLASH = string.byte("/")

local function compile(glob)
  local parts, keeps = {}, glob:sub(1, 1) == "!"
  local at = keeps and 2 or 1
  while at <= #glob do
    local c, part, length = glob:sub(at, at), nil, 1
    if glob:sub(at, at + 1) == "**" then part, length = {kind = "deep_star"}, 2
    elseif c == "*" then part = {kind = "star"}
    elseif c == "?" then part = {kind = "one"}
    elseif c == "[" then part, length = {kind = "between", low = glob:byte(at + 1), high = glob:byte(at + 3)}, 5
    else
      local text = glob:match("^[^*?[]+", at)
      part, length = {kind = "literal", text = text}, #text
    end
    parts[#parts + 1] = part
    at = at + length
  end
  return {parts = parts, keeps = keeps}
end

local function matches(parts, index, path, at)
  local part = parts[index]
  if not part then return at == #path + 1 end
  local kind = part.kind
  if kind == "literal" then
    local text = part.text
    return path:sub(at, at + #text - 1) == text and matches(parts, index + 1, path, at + #text)
  elseif kind == "one" then
    return at <= #path and path:byte(at) ~= SLASH and matches(parts, index + 1, path, at + 1)
  elseif kind == "between" then
    local c = path:byte(at)
    return c and c >= part.low and c <= part.high and matches(parts, index + 1, path, at + 1)
  end
  local is_deep = kind == "deep_star"
  for stop = at, #path + 1 do
    if matches(parts, index + 1, path, stop) then return true end
    if not is_deep and path:byte(stop) == SLASH then break end
  end
  return false
end

local rules = {}
for glob in IGNORE_FILE:gmatch("%S+") do rules[#rules + 1] = compile(glob) end
local sizes = {}
for _ = 1, 155000 do
  local folders = {}
  for i = 1, 1 + roll(3) do folders[i] = FOLDERS[roll(8) + 1] end
  local folder = table.concat(folders, "/")
  local path = folder .. "/" .. STEMS[roll(6) + 1] .. roll(30) .. "." .. ENDINGS[roll(7) + 1]
  local is_kept = true
  for _, rule in ipairs(rules) do
    if matches(rule.parts, 1, path, 1) then is_kept = rule.keeps end
  end
  if is_kept then sizes[folder] = (sizes[folder] or 0) + roll(5000) end
end
local names = {}
for name in pairs(sizes) do names[#names + 1] = name end
table.sort(names)
local checksum = 0
for _, name in ipairs(names) do checksum = (checksum * 31 + sizes[name]) % 1000000007 end
print(checksum)
