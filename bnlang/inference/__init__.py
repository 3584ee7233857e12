"""Questions asked of a network, and the engines that answer them."""
