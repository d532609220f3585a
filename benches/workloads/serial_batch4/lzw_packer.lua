-- Packs generated level scripts with LZW, unpacks them again, and checks that nothing was lost.
local seed = 11
local function roll(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local MAX_CODES = 4096
local VERBS = {"spawn", "move", "wait", "say", "open", "close", "give", "remove"}
local THINGS = {"goblin", "door", "chest", "guard", "torch", "bridge", "key", "merchant", "wolf"}

local function make_script(lines)
  local out = {}
  for i = 1, lines do
    out[i] = string.format("%s %s at %d,%d\n", VERBS[roll(#VERBS) + 1], THINGS[roll(#THINGS) + 1], roll(64), roll(64))
  end
  return table.concat(out)
end

local function pack(text)
  local known, size = {}, 128
  for i = 0, 127 do known[string.char(i)] = i end
  local codes, run = {}, ""
  for i = 1, #text do
    local c = text:sub(i, i)
    local longer = run .. c
    if known[longer] then
      run = longer
    else
      codes[#codes + 1] = known[run]
      if size < MAX_CODES then
        known[longer] = size
        size = size + 1
      end
      run = c
    end
  end
  codes[#codes + 1] = known[run]
  return codes
end

local function unpack_codes(codes)
  local known, size = {}, 128
  for i = 0, 127 do known[i] = string.char(i) end
  local previous = known[codes[1]]
  local out = {previous}
  for i = 2, #codes do
    local entry = known[codes[i]] or previous .. previous:sub(1, 1)
    out[i] = entry
    if size < MAX_CODES then
      known[size] = previous .. entry:sub(1, 1)
      size = size + 1
    end
    previous = entry
  end
  return table.concat(out)
end

local checksum = 0
for _ = 1, 270 do
  local text = make_script(500 + roll(1000))
  local codes = pack(text)
  assert(unpack_codes(codes) == text, "the round trip changed the text")
  for _, code in ipairs(codes) do checksum = (checksum * 31 + code) % 1000000007 end
end
print(checksum)
