-- Reads level files in a small YAML, whose indentation nests maps and lists, into untyped trees, and sums them up.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local KEYS = { "name", "health", "loot", "spawn", "waves", "speed", "boss", "doors" }

local function write(lines, depth)
    local is_list = depth > 0 and roll(3) == 0
    local first = roll(8)
    for i = 2 + roll(4), 1, -1 do
        local head = ("  "):rep(depth) .. (is_list and "-" or KEYS[(first + i) % 8 + 1] .. ":")
        local kind = roll(depth < 4 and 6 or 4)
        if kind == 0 then
            lines[#lines + 1] = head .. " " .. roll(1000)
        elseif kind == 1 then
            lines[#lines + 1] = head .. " " .. roll(50) .. " # tuned by hand"
        elseif kind == 2 then
            lines[#lines + 1] = head .. " " .. tostring(roll(2) == 0)
        elseif kind == 3 then
            lines[#lines + 1] = head .. " old " .. KEYS[roll(8) + 1]
        else
            lines[#lines + 1] = head
            write(lines, depth + 1)
        end
    end
end

local function scalar(text)
    if text == "true" or text == "false" then return text == "true" end
    return tonumber(text) or text
end

local function read_block(lines, at)
    local indent, is_list = lines[at].indent, lines[at].text:sub(1, 1) == "-"
    local block = {}
    while lines[at] and lines[at].indent == indent do
        local text = lines[at].text
        at = at + 1
        local cut = is_list and 1 or text:find(":", 1, true)
        local rest, value = text:match("%S.*", cut + 1), nil
        if rest then value = scalar(rest) else value, at = read_block(lines, at) end
        block[is_list and #block + 1 or text:sub(1, cut - 1)] = value
    end
    return block, at
end

local function read(source)
    local lines = {}
    for line in source:gmatch("[^\n]+") do
        local start, text = line:match("^ *()([^#]*[^#%s])")
        lines[#lines + 1] = { indent = start - 1, text = text }
    end
    return (read_block(lines, 1))
end

local function weigh(value)
    local kind = type(value)
    if kind == "number" then return value end
    if kind == "boolean" then return value and 1 or 0 end
    if kind == "string" then return #value end
    local total = 0
    if #value > 0 then
        for _, item in ipairs(value) do total = total + 1 + weigh(item) end
    else
        for key, item in pairs(value) do total = total + #key + weigh(item) end
    end
    return total
end

local total = 0
for _ = 1, 20000 do
    local lines = {}
    write(lines, 0)
    total = total + weigh(read(table.concat(lines, "\n")))
end
print(total)
