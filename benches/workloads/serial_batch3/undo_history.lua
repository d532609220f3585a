-- Edits documents in a text editor, where each edit is a command that gives its own inverse, for undo and redo.
local DOCUMENTS = 2000
local WORDS = { "if ", "player", ".health", " = ", "0", "; ", "spawn(", ")", "return " }
local insert, remove = table.insert, table.remove

local seed = 73
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local Editor = {}
Editor.__index = Editor

function Editor.new(lines) return setmetatable({ lines = lines, undos = {}, redos = {} }, Editor) end

function Editor:apply(edit)
  local lines, kind, row, column = self.lines, edit.kind, edit.row, edit.column
  local line = lines[row]
  if kind == "insert" then
    lines[row] = line:sub(1, column) .. edit.text .. line:sub(column + 1)
    return { kind = "erase", row = row, column = column, count = #edit.text }
  elseif kind == "erase" then
    local removed = line:sub(column + 1, column + edit.count)
    lines[row] = line:sub(1, column) .. line:sub(column + #removed + 1)
    return { kind = "insert", row = row, column = column, text = removed }
  elseif kind == "split" then
    insert(lines, row + 1, line:sub(column + 1))
    lines[row] = line:sub(1, column)
    return { kind = "join", row = row }
  else
    lines[row] = line .. remove(lines, row + 1)
    return { kind = "split", row = row, column = #line }
  end
end

function Editor:perform(edit)
  insert(self.undos, self:apply(edit))
  if #self.redos > 0 then self.redos = {} end
end

function Editor:undo()
  if #self.undos > 0 then insert(self.redos, self:apply(remove(self.undos))) end
end

function Editor:redo()
  if #self.redos > 0 then insert(self.undos, self:apply(remove(self.redos))) end
end

local checksum = 0
for _ = 1, DOCUMENTS do
  local editor = Editor.new { "// notes" }
  for _ = 1, 1000 do
    local row = roll(#editor.lines) + 1
    local column = roll(#editor.lines[row] + 1)
    local key = roll(20)
    if key < 11 then
      editor:perform { kind = "insert", row = row, column = column, text = WORDS[roll(#WORDS) + 1] }
    elseif key < 14 then
      editor:perform { kind = "erase", row = row, column = column, count = 1 + roll(6) }
    elseif key < 16 then
      editor:perform { kind = "split", row = row, column = column }
    elseif key < 17 then
      if row < #editor.lines then editor:perform { kind = "join", row = row } end
    else
      for _ = 1, 1 + roll(4) do editor:undo() end
      for _ = 1, roll(4) do editor:redo() end
    end
  end
  local text = table.concat(editor.lines, "\n")
  for i = 1, #text do checksum = (checksum * 31 + text:byte(i)) % 1000000007 end
end
print(string.format("%d", checksum))
