-- Lays out paragraphs for a text box: wraps the words, pads each line to the full width, and numbers the pages.
local BOOKS = 250
local PAGE_LINES = 24
local SYLLABLES = { "an", "dor", "el", "ith", "ka", "lo", "mur", "o", "ren", "sha", "tu", "vim" }
local concat, floor = table.concat, math.floor

local seed = 31
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function make_paragraph()
  local words = {}
  for i = 1, 30 + roll(90) do
    local word = ""
    for _ = 1, 1 + roll(3) do word = word .. SYLLABLES[roll(#SYLLABLES) + 1] end
    words[i] = roll(9) == 0 and word .. "," or word
  end
  local text = concat(words, " ")
  return text:sub(1, 1):upper() .. text:sub(2) .. "."
end

local function spread(words, letters, width)
  local gaps, spaces = #words - 1, width - letters
  local parts = { words[1] }
  for i = 1, gaps do
    parts[2 * i] = string.rep(" ", floor(spaces / gaps) + (i <= spaces % gaps and 1 or 0))
    parts[2 * i + 1] = words[i + 1]
  end
  return concat(parts)
end

local function wrap(paragraph, width)
  local lines, words, letters = {}, {}, 0
  for word in paragraph:gmatch("%S+") do
    if letters + #words + #word > width then
      lines[#lines + 1] = spread(words, letters, width)
      words, letters = {}, 0
    end
    words[#words + 1] = word
    letters = letters + #word
  end
  lines[#lines + 1] = concat(words, " ")
  return lines
end

local function paginate(lines)
  local pages = {}
  for first = 1, #lines, PAGE_LINES do
    local body = concat(lines, "\n", first, math.min(first + PAGE_LINES - 1, #lines))
    pages[#pages + 1] = string.format("%s\n%30s", body, "- " .. #pages + 1 .. " -")
  end
  return pages
end

local checksum = 0
for _ = 1, BOOKS do
  local paragraphs = {}
  for i = 1, 40 do paragraphs[i] = make_paragraph() end
  for _, width in ipairs { 32, 48, 72 } do
    local lines = {}
    for _, paragraph in ipairs(paragraphs) do
      for _, line in ipairs(wrap(paragraph, width)) do lines[#lines + 1] = line end
      lines[#lines + 1] = ""
    end
    for _, page in ipairs(paginate(lines)) do
      checksum = (checksum * 31 + #page + page:byte(floor(#page / 2) + 1)) % 1000000007
    end
  end
end
print(string.format("%d", checksum))
