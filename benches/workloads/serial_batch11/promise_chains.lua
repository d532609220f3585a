-- Loads the parts of levels through promises, which are chained, joined and retried as a timer settles each fetch.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local Promise = {}
Promise.__index = Promise

function Promise.new() return setmetatable({ waiting = {} }, Promise) end

function Promise:settle(ok, value)
    if self.ok ~= nil then return end
    self.ok, self.value = ok, value
    for _, callback in ipairs(self.waiting) do callback(ok, value) end
    self.waiting = nil
end

function Promise:listen(callback)
    if self.ok ~= nil then callback(self.ok, self.value) else self.waiting[#self.waiting + 1] = callback end
end

function Promise:and_then(step)
    local next = Promise.new()
    self:listen(function(ok, value)
        if ok then step(value):listen(function(...) next:settle(...) end) else next:settle(ok, value) end
    end)
    return next
end

local now, timers = 0, {}

local function fetch(name, retries)
    local promise, due = Promise.new(), now + 1 + roll(12)
    timers[due] = timers[due] or {}
    table.insert(timers[due], function()
        if roll(8) > 0 then
            promise:settle(true, 100 + roll(900))
        elseif retries > 0 then
            fetch(name, retries - 1):listen(function(ok, value) promise:settle(ok, value) end)
        else
            promise:settle(false, name .. " timed out")
        end
    end)
    return promise
end

local function all(parts)
    local joined, left, total = Promise.new(), #parts, 0
    for _, part in ipairs(parts) do
        part:listen(function(ok, value)
            if not ok then return joined:settle(ok, value) end
            total, left = total + value, left - 1
            if left == 0 then joined:settle(true, total) end
        end)
    end
    return joined
end

local function load_model(number)
    return fetch("mesh " .. number, 2):and_then(function() return all({ fetch("albedo", 1), fetch("normals", 2) }) end)
end

local function load_models(size)
    local models = {}
    for i = 1, 2 + size % 6 do models[i] = load_model(i - 1) end
    return all(models)
end

local loaded, complaints, waited = 0, 0, 0
while now < 20000 or next(timers) do
    if now < 20000 then
        local started = now
        fetch("manifest", 1):and_then(load_models):listen(function(ok, value)
            waited = waited + now - started
            if ok then loaded = loaded + value else complaints = complaints + #value end
        end)
    end
    for _, timer in ipairs(timers[now] or {}) do timer() end
    timers[now] = nil
    now = now + 1
end
print(loaded .. " " .. complaints .. " " .. waited .. " " .. now)
