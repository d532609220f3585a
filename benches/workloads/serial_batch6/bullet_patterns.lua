-- Runs the scripted turrets of a shoot-em-up, moves their bullets, and counts the hits and grazes on a weaving ship.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local STRAIGHT, FALLING, HOMING = 1, 2, 3
local bullets = {}
local ship_x, ship_y = 200, 300

local function fire(motion, x, y, dx, dy)
    bullets[#bullets + 1] = { motion = motion, x = x, y = y, dx = dx, dy = dy, life = 90 }
end

local function wait(frames)
    for _ = 1, frames do coroutine.yield() end
end

local function turret(x, y)
    return coroutine.wrap(function()
        while true do
            for shot = 0, 5 do
                fire(FALLING, x, y, (shot - 2.5) * 0.8, -1)
                wait(4)
            end
            wait(20 + roll(60))
            local dx, dy = ship_x - x, ship_y - y
            local length = math.sqrt(dx * dx + dy * dy)
            for speed = 3, 6 do fire(STRAIGHT, x, y, dx / length * speed, dy / length * speed) end
            wait(20 + roll(60))
            while math.abs(ship_x - x) > 120 do coroutine.yield() end
            fire(HOMING, x, y, 0, 2)
            wait(30)
        end
    end)
end

local turrets = {}
for i = 1, 100 do turrets[i] = turret(roll(400), roll(100)) end

local hits, grazes = 0, 0
for frame = 0, 50000 - 1 do
    ship_x = 50 + math.abs(frame % 600 - 300)
    for _, script in ipairs(turrets) do script() end
    for _, bullet in ipairs(bullets) do
        if bullet.motion == FALLING then
            bullet.dy = bullet.dy + 0.08
        elseif bullet.motion == HOMING then
            bullet.dx = bullet.dx * 0.95 + (ship_x - bullet.x) * 0.002
            bullet.dy = bullet.dy * 0.95 + (ship_y - bullet.y) * 0.002
        end
        bullet.x = bullet.x + bullet.dx
        bullet.y = bullet.y + bullet.dy
        bullet.life = bullet.life - 1
        local dx, dy = bullet.x - ship_x, bullet.y - ship_y
        local distance = dx * dx + dy * dy
        if distance < 36 then
            hits = hits + 1
            bullet.life = 0
        elseif distance < 400 then
            grazes = grazes + 1
        end
    end
    local kept, count = 0, #bullets
    for i = 1, count do
        local bullet = bullets[i]
        if not (bullet.life <= 0 or bullet.x < 0 or bullet.x > 400 or bullet.y > 400) then
            kept = kept + 1
            bullets[kept] = bullet
        end
    end
    for i = count, kept + 1, -1 do bullets[i] = nil end
end
print(hits .. " " .. grazes .. " " .. #bullets)
