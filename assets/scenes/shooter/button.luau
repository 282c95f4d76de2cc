--!strict
-- A click passes the button's `order` on to the game.

local button = {}

function button.on_pointer(self: Object, event: PointerEvent)
	local game = world.get("game")
	if game and event.action == "down" then
		game.data.order = self.data.order
	end
end

return button
