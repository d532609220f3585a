-- Compares each revision of a file with the one before, by their longest common subsequence, and writes a patch.
local REVISIONS = 3000
local NAMES = { "speed", "health", "armour", "range", "cost", "weight" }
local max = math.max

local seed = 67
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local KEEP = { kind = "keep" }

local function make_line() return string.format("    unit.%s = %d;", NAMES[roll(6) + 1], roll(50)) end

local function revise(lines)
  local revised = {}
  for i = 1, #lines do revised[i] = lines[i] end
  for _ = 1, 6 do
    table.remove(revised, roll(#revised) + 1)
    local at = roll(#revised) + 1
    table.insert(revised, at, make_line())
  end
  return revised
end

local function diff(before, after)
  local n, m = #before, #after
  local common = {}
  for i = 1, n + 1 do
    local row = {}
    for j = 1, m + 1 do row[j] = 0 end
    common[i] = row
  end
  for i = n, 1, -1 do
    local row, below, line = common[i], common[i + 1], before[i]
    for j = m, 1, -1 do
      if line == after[j] then
        row[j] = below[j + 1] + 1
      else
        row[j] = max(below[j], row[j + 1])
      end
    end
  end
  local edits, i, j = {}, 1, 1
  while i <= n or j <= m do
    if i <= n and j <= m and before[i] == after[j] then
      edits[#edits + 1] = KEEP
      i, j = i + 1, j + 1
    elseif j > m or (i <= n and common[i + 1][j] >= common[i][j + 1]) then
      edits[#edits + 1] = { kind = "drop", line = before[i] }
      i = i + 1
    else
      edits[#edits + 1] = { kind = "add", line = after[j] }
      j = j + 1
    end
  end
  return edits
end

local function patch(edits)
  local parts, number = {}, 1
  for _, edit in ipairs(edits) do
    if edit.kind == "keep" then
      number = number + 1
    elseif edit.kind == "add" then
      parts[#parts + 1] = string.format("%d+%s\n", number, edit.line)
      number = number + 1
    else
      parts[#parts + 1] = string.format("%d-%s\n", number, edit.line)
    end
  end
  return table.concat(parts)
end

local file = {}
for i = 1, 150 do file[i] = make_line() end
local checksum = 0
for _ = 1, REVISIONS do
  local revised = revise(file)
  local text = patch(diff(file, revised))
  for i = 1, #text do checksum = (checksum * 31 + text:byte(i)) % 1000000007 end
  file = revised
end
print(string.format("%d", checksum))
