-- Turns pages of Markdown into HTML: headings, lists, paragraphs, emphasis, code and escapes.
local PAGES = 7000
local WORDS = { "the", "dragon", "sleeps", "under", "a", "mountain", "of", "gold", "R&D", "x<y", "quest" }

local seed = 11
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function sentence(length)
  local words = {}
  for i = 1, length do
    local word = WORDS[roll(#WORDS) + 1]
    local style = roll(12)
    if style == 0 then
      word = "*" .. word .. "*"
    elseif style == 1 then
      word = "`" .. word .. "`"
    end
    words[i] = word
  end
  return table.concat(words, " ")
end

local function make_page()
  local lines = {}
  for i = 1, 40 do
    local kind = roll(10)
    if kind == 0 then
      lines[i] = string.rep("#", 1 + roll(3)) .. " " .. sentence(3)
    elseif kind < 4 then
      lines[i] = "- " .. sentence(5)
    elseif kind < 8 then
      lines[i] = sentence(10)
    else
      lines[i] = ""
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

local function render_spans(text)
  local in_emphasis, in_code = false, false
  return (text:gsub("[*`&<]", function(c)
    if c == "*" then
      in_emphasis = not in_emphasis
      return in_emphasis and "<em>" or "</em>"
    elseif c == "`" then
      in_code = not in_code
      return in_code and "<code>" or "</code>"
    end
    return c == "&" and "&amp;" or "&lt;"
  end))
end

local function render(page)
  local html, open_tag = {}, nil
  local function enter(tag)
    if tag == open_tag then return end
    if open_tag then html[#html + 1] = "</" .. open_tag .. ">" end
    if tag then html[#html + 1] = "<" .. tag .. ">" end
    open_tag = tag
  end
  for line in page:gmatch("([^\n]*)\n") do
    if line == "" then
      enter(nil)
    elseif line:sub(1, 1) == "#" then
      enter(nil)
      local level = line:find(" ", 1, true) - 1
      html[#html + 1] = string.format("<h%d>%s</h%d>", level, render_spans(line:sub(level + 2)), level)
    elseif line:sub(1, 2) == "- " then
      enter("ul")
      html[#html + 1] = "<li>" .. render_spans(line:sub(3)) .. "</li>"
    else
      enter("p")
      html[#html + 1] = render_spans(line)
    end
  end
  enter(nil)
  return table.concat(html, "\n")
end

local function count(text, part)
  local found, _, last = 0, text:find(part, 1, true)
  while last do
    found = found + 1
    _, last = text:find(part, last + 1, true)
  end
  return found
end

local checksum = 0
for _ = 1, PAGES do
  local html = render(make_page())
  checksum = (checksum * 31 + #html * 7 + count(html, "<em>")) % 1000000007
end
print(string.format("%d", checksum))
