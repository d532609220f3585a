-- Decodes a stream of text and ANSI escape codes onto the screen of a scrolling console, and digests what it shows.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local WIDTH, HEIGHT = 60, 20
local BLANK = { letter = 32, colour = 37 }

local function decode(stream)
    local commands, i = {}, 1
    while i <= #stream do
        local byte = stream:byte(i)
        if byte == 10 then
            commands[#commands + 1] = { kind = "newline" }
        elseif byte ~= 27 then
            commands[#commands + 1] = { kind = "put", letter = byte }
        else
            local start = i + 2
            i = stream:find("%a", start)
            local numbers = {}
            for part in stream:sub(start, i - 1):gmatch("%d+") do numbers[#numbers + 1] = tonumber(part) end
            local final = stream:sub(i, i)
            if final == "m" then
                commands[#commands + 1] = { kind = "colour", code = numbers[1] }
            elseif final == "H" then
                commands[#commands + 1] = { kind = "go", row = numbers[1], column = numbers[2] }
            else
                commands[#commands + 1] = { kind = "erase_line" }
            end
        end
        i = i + 1
    end
    return commands
end

local function blank_row()
    local cells = {}
    for x = 1, WIDTH do cells[x] = BLANK end
    return cells
end

local console = { rows = {}, row = 1, column = 1, colour = 37 }
for y = 1, HEIGHT do console.rows[y] = blank_row() end

function console:line_feed()
    self.column = 1
    if self.row < HEIGHT then
        self.row = self.row + 1
    else
        table.remove(self.rows, 1)
        table.insert(self.rows, blank_row())
    end
end

function console:apply(command)
    local kind = command.kind
    if kind == "put" then
        if self.column > WIDTH then self:line_feed() end
        self.rows[self.row][self.column] = { letter = command.letter, colour = self.colour }
        self.column = self.column + 1
    elseif kind == "newline" then
        self:line_feed()
    elseif kind == "colour" then
        self.colour = command.code
    elseif kind == "go" then
        self.row, self.column = command.row, command.column
    else
        for x = self.column, WIDTH do self.rows[self.row][x] = BLANK end
    end
end

local words = { "loading ", "level ", "ok ", "warning: ", "texture ", "missing ", "42% ", "done. " }
local checksum = 0
for _ = 1, 1800 do
    local parts = {}
    for i = 1, 300 do
        local choice = roll(100)
        if choice < 70 then
            parts[i] = words[1 + roll(#words)]
        elseif choice < 82 then
            parts[i] = "\n"
        elseif choice < 95 then
            parts[i] = string.format("\27[%dm", 30 + roll(8))
        elseif choice < 97 then
            parts[i] = string.format("\27[%d;%dH", 1 + roll(HEIGHT), 1 + roll(WIDTH))
        else
            parts[i] = "\27[K"
        end
    end
    for _, command in ipairs(decode(table.concat(parts))) do console:apply(command) end
    for _, cells in ipairs(console.rows) do
        for _, cell in ipairs(cells) do checksum = (checksum * 31 + cell.letter * cell.colour) % 1000000007 end
    end
end
print(checksum)
