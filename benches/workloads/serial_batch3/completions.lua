-- Completes what is typed into a search box: keeps past searches in a trie, whose generator walks those with a prefix.
local SEARCHES = 20000
local SYLLABLES = { "ar", "bel", "cro", "dun", "el", "fa", "gor", "hal", "is", "mor", "na", "th" }

local seed = 89
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function new_node() return { uses = 0, children = {} } end

local function remember(root, word)
  local node = root
  for i = 1, #word do
    local c = word:sub(i, i)
    if not node.children[c] then node.children[c] = new_node() end
    node = node.children[c]
  end
  node.uses = node.uses + 1
end

local function walk(node, prefix)
  if node.uses > 0 then coroutine.yield { word = prefix, uses = node.uses } end
  for c, child in pairs(node.children) do walk(child, prefix .. c) end
end

local function words_under(node, prefix)
  return coroutine.wrap(function() walk(node, prefix) end)
end

local function comes_first(a, b)
  if a.uses ~= b.uses then return a.uses > b.uses end
  return a.word < b.word
end

local function suggest(root, prefix)
  local node = root
  for i = 1, #prefix do
    node = node.children[prefix:sub(i, i)]
    if not node then return {} end
  end
  local matches = {}
  for match in words_under(node, prefix) do matches[#matches + 1] = match end
  table.sort(matches, comes_first)
  return { matches[1], matches[2], matches[3], matches[4], matches[5] }
end

local function make_word()
  local word = ""
  for _ = 1, 2 + roll(3) do word = word .. SYLLABLES[roll(#SYLLABLES) + 1] end
  return word
end

local root = new_node()
local checksum = 0
for _ = 1, SEARCHES do
  local word = make_word()
  -- The box starts to suggest at the fourth letter, and the user stops when the word is offered.
  local typed = 4
  while typed < #word do
    local is_offered = false
    for _, match in ipairs(suggest(root, word:sub(1, typed))) do
      checksum = checksum + match.uses + #match.word
      is_offered = is_offered or match.word == word
    end
    if is_offered then break end
    typed = typed + 1
  end
  remember(root, word)
  checksum = (checksum * 31 + typed) % 1000000007
end
print(string.format("%d", checksum))
