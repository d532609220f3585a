-- Assembles the programs of a toy console in two passes: finds the labels, then encodes each line or reports it.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local NAMES = { "load", "store", "add", "sub", "cmp", "jump", "call", "push" }
local OPCODES = { load = 1, store = 2, add = 3, sub = 4, cmp = 5, jump = 6, call = 7, push = 8 }

local function make_source()
    local parts = {}
    for i = 0, 399 do
        if i % 10 == 0 then parts[#parts + 1] = "part_" .. i / 10 .. ":\n" end
        parts[#parts + 1] = "    " .. NAMES[roll(8) + 1] .. " r" .. roll(8)
        local kind = roll(4)
        if kind == 0 then
            parts[#parts + 1] = ", r" .. roll(8)
        elseif kind == 1 then
            parts[#parts + 1] = ", #" .. roll(270)
        elseif kind == 2 then
            parts[#parts + 1] = ", part_" .. roll(42)
        end
        parts[#parts + 1] = roll(5) == 0 and " ; keep this\n" or "\n"
    end
    return table.concat(parts)
end

local function encode(operand, labels)
    local first = operand:sub(1, 1)
    if first == "#" then
        local number = tonumber(operand:sub(2))
        if number > 255 then return nil, number .. " does not fit in a byte" end
        return 0x100 + number
    end
    if first == "r" then return tonumber(operand:sub(2)) end
    if labels[operand] then return 0x8000 + labels[operand] end
    return nil, "no label " .. operand
end

local function assemble(source)
    local labels, statements, address, index = {}, {}, 0, 0
    for line in source:gmatch("(.-)\n") do
        index = index + 1
        local name, rest = line:match("^%s*([^%s;]+)([^;]*)")
        if name:sub(-1) == ":" then
            labels[name:sub(1, -2)] = address
        else
            local operands = {}
            for operand in rest:gmatch("[^,%s]+") do operands[#operands + 1] = operand end
            statements[#statements + 1] = { line = index, name = name, operands = operands }
            address = address + 1 + #operands
        end
    end
    local words, errors = {}, {}
    for _, statement in ipairs(statements) do
        words[#words + 1] = OPCODES[statement.name] * 4 + #statement.operands
        for _, operand in ipairs(statement.operands) do
            local word, problem = encode(operand, labels)
            if not word then
                errors[#errors + 1] = "line " .. statement.line .. ": " .. problem
                break
            end
            words[#words + 1] = word
        end
    end
    return words, errors
end

local digest, report = 0, 0
for _ = 1, 1000 do
    local words, errors = assemble(make_source())
    for _, word in ipairs(words) do digest = (digest * 31 + word) % 1000000007 end
    report = report + #table.concat(errors, "\n")
end
print(digest .. " " .. report)
