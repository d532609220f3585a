-- Flips the levers of a wired contraption, and spreads each change through its gates, latches and counters.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function class()
    local kind = {}
    kind.__index = kind
    function kind.new() return setmetatable({ on = false, queued = false, inputs = {}, outputs = {} }, kind) end
    return kind
end

local Lever, Nand, Parity, Latch, Counter = class(), class(), class(), class(), class()

function Lever:evaluate() return not self.on end

function Nand:evaluate()
    for _, part in ipairs(self.inputs) do
        if not part.on then return true end
    end
    return false
end

function Parity:evaluate()
    local count = 0
    for _, part in ipairs(self.inputs) do
        if part.on then count = count + 1 end
    end
    return count % 2 == 1
end

function Latch:evaluate()
    if self.inputs[1].on then return self.inputs[2].on end
    return self.on
end

Counter.last, Counter.pulses = false, 0
function Counter:evaluate()
    if self.inputs[1].on and not self.last then self.pulses = self.pulses + 1 end
    self.last = self.inputs[1].on
    return self.pulses % 4 >= 2
end

local kinds = { Latch, Counter, Parity, Nand, Nand }
local parts = {}
for i = 1, 64 do parts[i] = Lever.new() end
for _ = 1, 1500 do
    local part = kinds[1 + roll(5)].new()
    for wire = 1, 2 + roll(2) do
        local source = parts[1 + roll(#parts)]
        part.inputs[wire] = source
        table.insert(source.outputs, part)
    end
    parts[#parts + 1] = part
end

local checksum = 0
for _ = 1, 40000 do
    local wave = { parts[1 + roll(64)] }
    local changes = 0
    while #wave > 0 do
        local next_wave = {}
        for _, part in ipairs(wave) do
            part.queued = false
            local on = part:evaluate()
            if on ~= part.on then
                part.on = on
                changes = changes + 1
                for _, target in ipairs(part.outputs) do
                    if not target.queued then
                        target.queued = true
                        next_wave[#next_wave + 1] = target
                    end
                end
            end
        end
        wave = next_wave
    end
    checksum = (checksum * 31 + changes) % 1000000007
end
local lit = 0
for _, part in ipairs(parts) do
    if part.on then lit = lit + 1 end
end
print(checksum .. " " .. lit)
