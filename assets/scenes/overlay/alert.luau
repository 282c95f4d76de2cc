-- Shows whatever is written to `data.text` as an alert, with a chime and confetti.

local CONFETTI = 150
local COLORS = { "#ff5470", "#ffc94d", "#5fd8a0", "#3fb6ff", "#c79bff", "#ffffff" }

local alert = {}

local function between(low: number, high: number): number
	return low + (high - low) * world.random()
end

local function throw_confetto(x: number, y: number)
	local life, direction, speed = between(2, 3.5), between(-3, -0.14), between(150, 650)
	world.spawn({
		shape = { rect = { 16, 8 } },
		fill = COLORS[world.random(#COLORS)],
		x = x + between(-200, 200),
		y = y,
		vx = speed * math.cos(direction),
		vy = speed * math.sin(direction),
		ay = 320,
		angle = between(0, 360),
		spin = between(-540, 540),
		ttl = life,
		tween = { to = { opacity = 0 }, duration = life, ease = "in" },
	})
end

function alert.update(self: Object)
	local label = self.data.text and world.get("alert-text")
	if not label then
		return
	end
	label.text, self.data.text = self.data.text, nil
	self.y, self.opacity = -120, 1
	self.tween = {
		{ to = { y = 320 }, duration = 0.9, ease = "bounce" } :: TweenStep,
		{ duration = 2.6 },
		{ to = { opacity = 0 }, duration = 0.4 },
	}
	world.play("chime")
	for _ = 1, CONFETTI do
		throw_confetto(self.x, 320)
	end
end

return alert
