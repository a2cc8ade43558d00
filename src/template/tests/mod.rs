mod fixture;
mod problems;
mod properties;
mod scopes;
mod table;
