--!strict
-- A control on the screen, for a finger. The object `stick` sets a player's `data.stick` to where the finger is, from -1 to 1 on
-- each axis. Any other sets `data.button` while it is held, and `data.pressed` to the tick of the press.

local players = require("players")

local pad = {}

function pad.on_pointer(self: Object, event: PointerEvent)
	local player = players.of(event.viewer)
	if not player or event.action == "wheel" then
		return
	end
	local is_held = event.buttons > 0 and event.action ~= "up" and event.action ~= "leave"
	if self.id == "stick" then
		local reach = self.state.width / 3
		local x, y = (event.x - self.x) / reach, (event.y - self.y) / reach
		player.data.stick = if is_held then { math.clamp(x, -1, 1), math.clamp(y, -1, 1) } else nil
	else
		player.data.button = is_held or nil
		player.data.pressed = if event.action == "down" then world.tick else player.data.pressed
	end
end

return pad
