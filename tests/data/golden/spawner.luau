-- Spawns objects, and writes to them before they have joined the world.

local REACTIONS = { "report", "bounce", "stop", "wait", "terminate" }

local spawner = {}

function spawner.on_spawn(self)
	world.spawn({ id = "replaced", text = "first", x = 230, y = 130, size = 10 })
end

function spawner.update(self)
	local tick = world.tick
	if tick % 6 == 0 then
		local shot = world.spawn({ sprite = "ball", scale = 0.5, tags = { "shot" }, script = "bouncer", data = { hits = 0 } })
		shot.x, shot.y = world.random(20, 180), world.random(20, 130)
		shot.vx, shot.vy = world.random() * 400 - 100, world.random(-90, 90)
		shot.ay, shot.z = 20, 1
		shot.on_collision = REACTIONS[tick // 6 % #REACTIONS + 1]
		shot.edge = if tick % 12 == 0 then "terminate" else "bounce"
		shot.ttl = 1.2
		shot.data.hits += 0.5
		shot.data.born = { tick = tick, id = shot.id, rect = shot.state.rect, found = world.get(shot.id) ~= nil }
		local tail = world.spawn({ shape = { rect = { 4, 4 } }, fill = "red", parent = shot.id, script = "bouncer" })
		tail.tween = { to = { x = -8 }, duration = 0.3 }
	elseif tick == 15 then
		world.spawn({ sprite = "ball", script = "bouncer" }).terminate = true
		world.spawn({ sprite = "ball", scale = 0.3 }).motion = { kind = "orbit", center = { 260, 60 }, radius = 20, period = 1 }
		world.spawn({ text = "hud", x = 280 }).screen = "hud"
		world.spawn({ sprite = "ball", x = 30, y = 20 }).parent = "window"
	elseif tick == 45 then
		world.get("replaced").terminate = true
		world.spawn({ id = "replaced", text = "second", x = 230, y = 130, size = 10 })
	end
end

return spawner
