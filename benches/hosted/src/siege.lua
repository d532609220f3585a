-- The systems of the Bevy example. It is given the places, and gives the tick.
local places = ...
local KEEP, FIELD, WAVES = 40, 500, 5
local velocities, is_marching = table.create(#places, vector.zero), table.create(#places, false)
local marching = 0

local schedule = coroutine.wrap(function()
    while true do
        marching = marching % WAVES + 1
        for _ = 1, 20 do coroutine.yield() end
    end
end)

return function()
    schedule()
    for i, place: vector in places do
        local wave = (i - 1) % WAVES
        is_marching[i] = is_marching[i] or wave + 1 == marching
        local inward = -vector.normalize(place)
        local sideways = vector.create(-inward.y, inward.x, 0)
        local swerve = math.random() * 2.4 - 1
        local velocity: vector = velocities[i]
        velocities[i] = velocity + ((inward + sideways * swerve) * (1.5 + wave * 0.25) - velocity) * 0.2
    end
    for i, place: vector in places do
        if is_marching[i] then places[i] = place + velocities[i] end
    end
    local strikes = {}
    for i, place: vector in places do
        if vector.dot(place, place) < KEEP * KEEP then
            table.insert(strikes, i - 1)
            local angle = math.random() * 2 * math.pi
            places[i] = vector.create(math.cos(angle), math.sin(angle), 0) * (FIELD * (0.7 + 0.3 * math.random()))
            is_marching[i] = false
        end
    end
    return strikes
end
