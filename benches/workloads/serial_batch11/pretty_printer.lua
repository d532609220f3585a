-- Prints nested calls at several page widths: a group stays on one line if it fits, and is broken and indented if not.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local FUNCTIONS = { "spawn", "lerp", "play_sound", "find_nearest", "clamp", "with_timeout" }
local VARIABLES = { "player", "dt", "target.position", "volume", "self.health", "origin" }

local function text(content) return { kind = "text", content = content } end
local function line(flat) return { kind = "line", content = flat } end
local function indent(parts) return { kind = "indent", parts = parts } end
local function group(parts) return { kind = "group", parts = parts } end

local function expression(depth)
    if depth == 0 or roll(4) == 0 then return text(roll(3) == 0 and tostring(roll(1000)) or VARIABLES[roll(6) + 1]) end
    local is_list = roll(4) == 0
    local opening = is_list and "[" or FUNCTIONS[roll(6) + 1] .. "("
    local inner = { line(""), expression(depth - 1) }
    for _ = 1, roll(4) do
        inner[#inner + 1] = text(",")
        inner[#inner + 1] = line(" ")
        inner[#inner + 1] = expression(depth - 1)
    end
    return group({ text(opening), indent(inner), line(""), text(is_list and "]" or ")") })
end

-- The room that is left after the parts are put on one line, which is negative if they do not fit.
local function room_after(parts, room)
    for _, part in ipairs(parts) do
        if room < 0 then break end
        room = part.parts and room_after(part.parts, room) or room - #part.content
    end
    return room
end

local Printer = {}
Printer.__index = Printer

function Printer.new(width) return setmetatable({ width = width, out = {}, column = 0, breaks = 0 }, Printer) end

function Printer:write(content)
    self.out[#self.out + 1] = content
    self.column = self.column + #content
end

function Printer:render(doc, margin, is_flat)
    if doc.kind == "text" or (doc.kind == "line" and is_flat) then
        self:write(doc.content)
    elseif doc.kind == "line" then
        self.out[#self.out + 1] = "\n" .. string.rep(" ", margin)
        self.column, self.breaks = margin, self.breaks + 1
    elseif doc.kind == "indent" then
        for _, part in ipairs(doc.parts) do self:render(part, margin + 4, is_flat) end
    else
        local fits = is_flat or room_after(doc.parts, self.width - self.column) >= 0
        for _, part in ipairs(doc.parts) do self:render(part, margin, fits) end
    end
end

local written, breaks = 0, 0
for _ = 1, 4000 do
    local doc = expression(5)
    for _, width in ipairs({ 40, 80, 120 }) do
        local printer = Printer.new(width)
        printer:render(doc, 0, false)
        written = written + #table.concat(printer.out)
        breaks = breaks + printer.breaks
    end
end
print(written .. " " .. breaks)
